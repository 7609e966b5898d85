#include "server/web/http/connection_table.h"

#include <sys/socket.h>

namespace chirpgrid::server::web {

void ConnectionTable::add(int socket, const std::string& network, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  connections_[socket] = {network, Phase::kReceiving, now};
  const size_t of_network = ++counts_by_network_[network];
  if (max_per_network_ > 0 && of_network > max_per_network_) end_slowest(network);
  if (connections_.size() > max_connections_) end_slowest(std::nullopt);
}

void ConnectionTable::set_phase(int socket, Phase phase, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  const auto found = connections_.find(socket);
  if (found == connections_.end()) return;
  found->second.phase = phase;
  found->second.since = now;
}

void ConnectionTable::remove(int socket) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = connections_.find(socket); found != connections_.end()) forget(found);
}

void ConnectionTable::end_overdue(Clock::time_point now) {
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

// One that waits for the site is not to blame. The newcomer itself is always a candidate.
void ConnectionTable::end_slowest(const std::optional<std::string>& of_network) {
  auto slowest = connections_.end();
  for (auto entry = connections_.begin(); entry != connections_.end(); ++entry) {
    const Connection& connection = entry->second;
    if (connection.phase == Phase::kAnswering) continue;
    if (of_network && connection.network != *of_network) continue;
    if (slowest == connections_.end() || connection.since < slowest->second.since) slowest = entry;
  }
  ::shutdown(slowest->first, SHUT_RDWR);
  forget(slowest);
}

ConnectionTable::Connections::iterator ConnectionTable::forget(Connections::iterator connection) {
  const std::string& network = connection->second.network;
  if (--counts_by_network_[network] == 0) counts_by_network_.erase(network);
  return connections_.erase(connection);
}

}  // namespace chirpgrid::server::web
