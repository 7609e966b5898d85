// Deadlines and limits for the site's connections.
//
// The HTTP library's own timeout starts again with every byte, and at its limits it turns newcomers
// away. Either lets slow requests hold the site for ever. Here a request and a response each have a
// deadline, and a new connection takes the place of the one that has been slow the longest.

#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

namespace chirpgrid::server::web {

// For any thread. It shuts sockets down, and their owner then closes them.
class ConnectionTable {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::seconds kRequestTime{20};
  static constexpr std::chrono::minutes kResponseTime{10};  // The statistics files are large.

  enum class Phase : uint8_t { kReceiving, kAnswering, kSending };

  // `max_per_network` is 0 for no limit.
  ConnectionTable(size_t max_connections, size_t max_per_network)
      : max_connections_(max_connections), max_per_network_(max_per_network) {}

  void add(int socket, const std::string& network, Clock::time_point now = Clock::now());
  void set_phase(int socket, Phase phase, Clock::time_point now = Clock::now());
  // Call it before the socket is closed.
  void remove(int socket);

  void end_overdue(Clock::time_point now = Clock::now());

 private:
  struct Connection {
    std::string network;
    Phase phase = Phase::kReceiving;
    Clock::time_point since;
  };
  using Connections = std::unordered_map<int, Connection>;

  void end_slowest(const std::optional<std::string>& of_network);
  Connections::iterator forget(Connections::iterator connection);

  size_t max_connections_;
  size_t max_per_network_;
  std::mutex mutex_;
  Connections connections_;  // By socket.
  std::unordered_map<std::string, size_t> counts_by_network_;
};

}  // namespace chirpgrid::server::web
