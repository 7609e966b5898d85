// HTTP mirrors of a server's samples. The server names them, and neither it nor they are trusted.

#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "chirpgrid/v1/work.pb.h"

namespace chirpgrid {

// One thread at a time may call.
class Mirrors {
 public:
  using Instant = std::chrono::steady_clock::time_point;
  enum class Reach { kPublicAddresses, kAnyAddress };

  struct Download {
    std::optional<std::string> samples;  // Perhaps packed. Only if they have the lease's hash.
    uint64_t traffic_bytes = 0;          // Failed tries count too.
    uint64_t local_bytes = 0;            // Those of them that did not cross the internet.
  };

  static constexpr int kFailuresBeforeRest = 3;
  static constexpr std::chrono::minutes kRest{10};

  explicit Mirrors(Reach reach);
  ~Mirrors();

  // Tries the lease's mirrors in turn, but for those that have failed too often of late.
  Download fetch(const v1::Lease& lease, Instant now, const std::stop_token& stop);

 private:
  struct Record {
    int failures_in_a_row = 0;
    Instant rests_until;
  };

  void note_failure(const std::string& mirror, const std::string& cause, Instant now);

  std::unique_ptr<class HttpSession> http_;
  std::map<std::string, Record> failing_;
};

}  // namespace chirpgrid
