#pragma once

#include <chrono>
#include <functional>
#include <thread>
#include <vector>

#include "common/net/listening_socket.h"
#include "server/rpc/connections.h"
#include "server/rpc/rate_limiter.h"

namespace chirpgrid::server {

// Accepts connections on a thread of its own, until it is destroyed. It does two things that gRPC's
// listener cannot: it limits each address's connections, and it lets one port speak plain text to
// loopback and TLS to everybody.
class Acceptor {
 public:
  // Takes the descriptor over.
  using Admit = std::function<void(int descriptor, bool tls)>;

  Acceptor(std::vector<Socket> listening, const RateLimits& limits, Connections& connections,
           Admit admit);

 private:
  // A loopback connection whose first byte has not come.
  struct Undecided {
    Socket socket;
    std::chrono::steady_clock::time_point deadline;
  };

  void run(const std::stop_token& stop);
  void accept_from(const Socket& listening);
  void decide(Undecided& connection);

  std::vector<Socket> listening_;
  RateLimits limits_;
  Connections& connections_;
  Admit admit_;
  RateLimiter handshakes_;
  std::vector<Undecided> undecided_;
  std::jthread thread_;
};

}  // namespace chirpgrid::server
