#include "server/rpc/connections.h"

#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "server/base/request_limits.h"

namespace chirpgrid::server {
namespace {

constexpr int64_t kMaxAnonymousBytes = 2 * kMaxRequestBytes;
constexpr int64_t kMaxUnfinishedBytes = kMaxReportBytes + (size_t{32} << 20);
// A call's compressed headers, and the frames of HTTP/2 and TLS, which take about 0.25%.
constexpr int64_t kFramingBytesPerCall = 256;
constexpr int64_t kRequestBytesPerFramingByte = 128;
// Arrivals gather for this long, so that a busy server does not wake the thread for each packet.
constexpr std::chrono::milliseconds kGatheringTime{2};

ino_t socket_inode(int socket) {
  struct stat status {};
  return ::fstat(socket, &status) == 0 ? status.st_ino : 0;
}

int add_to_epoll(int epoll, int descriptor, uint32_t events) {
  epoll_event event{.events = events | EPOLLET, .data = {.fd = descriptor}};
  return ::epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &event);
}

}  // namespace

Connections::Connections()
    : arrivals_(::epoll_create1(EPOLL_CLOEXEC)), stop_event_(::eventfd(0, EFD_CLOEXEC)) {
  check_call(add_to_epoll(arrivals_.get(), stop_event_.get(), EPOLLIN), "cannot watch connections");
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

bool Connections::add(int socket, const Peer& peer, int limit) {
  const std::scoped_lock lock(mutex_);
  forget(socket);
  if (const auto network = sockets_.find(peer.network);
      network != sockets_.end() && std::ssize(network->second) >= limit) {
    for (const auto& [endpoint, other] : std::map(network->second)) {
      if (socket_inode(other) != connections_.at(other).inode) forget(other);
    }
    if (std::ssize(sockets_[peer.network]) >= limit) return false;
  }
  if (find(peer) != nullptr) forget(sockets_[peer.network][peer.endpoint]);
  connections_[socket] = {peer, socket_inode(socket)};
  sockets_[peer.network][peer.endpoint] = socket;
  // Without EPOLLOUT, an arrival that gRPC has read by the next wait would not be reported.
  return add_to_epoll(arrivals_.get(), socket, EPOLLIN | EPOLLOUT) == 0;
}

void Connections::note_request(const Peer& peer, size_t size_bytes) {
  const std::scoped_lock lock(mutex_);
  Connection* connection = find(peer);
  if (connection == nullptr) return;
  count_arrivals(sockets_[peer.network][peer.endpoint], *connection);
  const auto size = static_cast<int64_t>(size_bytes);
  const int64_t finished =
      std::min(connection->unfinished_bytes,
               size + size / kRequestBytesPerFramingByte + kFramingBytesPerCall);
  connection->unfinished_bytes -= finished;
  unfinished_bytes_ -= finished;
}

void Connections::note_authenticated(const Peer& peer) {
  const std::scoped_lock lock(mutex_);
  if (Connection* connection = find(peer)) connection->anonymous = false;
}

bool Connections::is_anonymous(const Peer& peer) {
  const std::scoped_lock lock(mutex_);
  const Connection* connection = find(peer);
  return connection == nullptr || connection->anonymous;
}

Connections::Connection* Connections::find(const Peer& peer) {
  const auto network = sockets_.find(peer.network);
  if (network == sockets_.end() || !network->second.contains(peer.endpoint)) return nullptr;
  return &connections_.at(network->second.at(peer.endpoint));
}

void Connections::run(const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [&] { ::eventfd_write(stop_event_.get(), 1); });
  std::array<epoll_event, 1024> events{};
  for (; !stop.stop_requested(); std::this_thread::sleep_for(kGatheringTime)) {
    const int count = ::epoll_wait(arrivals_.get(), events.data(), events.size(), -1);
    const std::scoped_lock lock(mutex_);
    for (int i = 0; i < count; ++i) {
      const int socket = events.at(i).data.fd;
      if (!connections_.contains(socket)) continue;
      Connection& connection = connections_.at(socket);
      count_arrivals(socket, connection);
      if (connection.anonymous && connection.unfinished_bytes > kMaxAnonymousBytes) close(socket);
    }
    while (unfinished_bytes_ > kMaxUnfinishedBytes) close_fullest();
  }
}

void Connections::count_arrivals(int socket, Connection& connection) {
  tcp_info info{};
  socklen_t size = sizeof(info);
  ::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  const int64_t arrived = std::max<int64_t>(
      static_cast<int64_t>(info.tcpi_bytes_received) - connection.received_bytes, 0);
  connection.received_bytes += arrived;
  connection.unfinished_bytes += arrived;
  unfinished_bytes_ += arrived;
}

// Those that gRPC has closed already go first, since they hold nothing.
void Connections::close_fullest() {
  std::map<std::string, int64_t> bytes_by_network;
  for (auto next = connections_.begin(); next != connections_.end();) {
    const auto& [socket, connection] = *next++;
    if (socket_inode(socket) == connection.inode) {
      bytes_by_network[connection.peer.network] += connection.unfinished_bytes;
    } else {
      forget(socket);
    }
  }
  if (unfinished_bytes_ <= kMaxUnfinishedBytes) return;
  const auto fullness = [&](const auto& entry) {
    return std::pair(bytes_by_network[entry.second.peer.network], entry.second.unfinished_bytes);
  };
  close(std::ranges::max_element(connections_, {}, fullness)->first);
}

void Connections::close(int socket) {
  // gRPC may close the socket, and its number be reused, at any time. A duplicate stays the same.
  const OwnedDescriptor held(::fcntl(socket, F_DUPFD_CLOEXEC, 0));
  const int target = held.get() >= 0 ? held.get() : socket;
  if (socket_inode(target) == connections_.at(socket).inode) ::shutdown(target, SHUT_RDWR);
  forget(socket);
}

void Connections::forget(int socket) {
  const auto forgotten = connections_.extract(socket);
  if (!forgotten) return;
  const Peer& peer = forgotten.mapped().peer;
  unfinished_bytes_ -= forgotten.mapped().unfinished_bytes;
  sockets_[peer.network].erase(peer.endpoint);
  if (sockets_[peer.network].empty()) sockets_.erase(peer.network);
}

}  // namespace chirpgrid::server
