#pragma once

#include <functional>
#include <memory>
#include <string>

#include "chirpgrid/v1/client.pb.h"

struct MHD_Daemon;

namespace chirpgrid {

// Serves the daemon's status to Prometheus, at http://ADDRESS/metrics.
class MetricsServer {
 public:
  // `address` is HOST:PORT, or a PORT on loopback. `status` is called on another thread. Throws if
  // the address cannot be had.
  MetricsServer(const std::string& address, std::function<v1::ClientStatus()> status);
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;

 private:
  std::function<v1::ClientStatus()> status_;
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> http_;
};

}  // namespace chirpgrid
