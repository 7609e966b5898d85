// Deadlines and limits for the site's connections.
//
// The HTTP library's own timeout starts again with every byte, and at its limits it turns newcomers
// away. Either lets slow requests hold the site for ever. Here a request and a response each have a
// deadline, and a new connection takes the place of the one that has been slow the longest.

#pragma once

#include <sys/socket.h>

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

  void add(int socket, const std::string& network, Clock::time_point now = Clock::now()) {
    const std::scoped_lock lock(mutex_);
    connections_[socket] = {network, Phase::kReceiving, now};
    const size_t of_network = ++counts_by_network_[network];
    if (max_per_network_ > 0 && of_network > max_per_network_) end_slowest(network);
    if (connections_.size() > max_connections_) end_slowest(std::nullopt);
  }

  void set_phase(int socket, Phase phase, Clock::time_point now = Clock::now()) {
    const std::scoped_lock lock(mutex_);
    const auto found = connections_.find(socket);
    if (found == connections_.end()) return;
    found->second.phase = phase;
    found->second.since = now;
  }

  // Call it before the socket is closed.
  void remove(int socket) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = connections_.find(socket); found != connections_.end()) forget(found);
  }

  void end_overdue(Clock::time_point now = Clock::now()) {
    const std::scoped_lock lock(mutex_);
    for (auto entry = connections_.begin(); entry != connections_.end();) {
      const Connection& connection = entry->second;
      const bool is_overdue =
          (connection.phase == Phase::kReceiving && now - connection.since > kRequestTime) ||
          (connection.phase == Phase::kSending && now - connection.since > kResponseTime);
      if (is_overdue) ::shutdown(entry->first, SHUT_RDWR);
      entry = is_overdue ? forget(entry) : std::next(entry);
    }
  }

 private:
  struct Connection {
    std::string network;
    Phase phase = Phase::kReceiving;
    Clock::time_point since;
  };
  using Connections = std::unordered_map<int, Connection>;

  // One that waits for the site is not to blame. The newcomer itself is always a candidate.
  void end_slowest(const std::optional<std::string>& of_network) {
    auto slowest = connections_.end();
    for (auto entry = connections_.begin(); entry != connections_.end(); ++entry) {
      const Connection& connection = entry->second;
      if (connection.phase == Phase::kAnswering) continue;
      if (of_network && connection.network != *of_network) continue;
      if (slowest == connections_.end() || connection.since < slowest->second.since)
        slowest = entry;
    }
    ::shutdown(slowest->first, SHUT_RDWR);
    forget(slowest);
  }

  Connections::iterator forget(Connections::iterator connection) {
    const std::string& network = connection->second.network;
    if (--counts_by_network_[network] == 0) counts_by_network_.erase(network);
    return connections_.erase(connection);
  }

  size_t max_connections_;
  size_t max_per_network_;
  std::mutex mutex_;
  Connections connections_;  // By socket.
  std::unordered_map<std::string, size_t> counts_by_network_;
};

}  // namespace chirpgrid::server::web
