#include "server/rpc/anonymous_traffic.h"

#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "server/base/request_limits.h"
#include "server/rpc/peer.h"

namespace chirpgrid::server {
namespace {

constexpr uint64_t kMaxAnonymousBytes = 2 * kMaxRequestBytes;
constexpr uint64_t kFramingBytesPerCall = 256;  // Its compressed headers, and HTTP/2's and TLS's.

ino_t socket_inode(int socket) {
  struct stat status {};
  return ::fstat(socket, &status) == 0 ? status.st_ino : 0;
}

uint64_t received_bytes(int socket) {
  tcp_info info{};
  socklen_t size = sizeof(info);
  ::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  return info.tcpi_bytes_received;
}

bool add_to_epoll(int epoll, int descriptor) {
  epoll_event event{};
  event.events = EPOLLIN | EPOLLET;
  event.data.fd = descriptor;
  return ::epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

}  // namespace

AnonymousTraffic::AnonymousTraffic()
    : arrivals_(::epoll_create1(EPOLL_CLOEXEC)), stop_event_(::eventfd(0, EFD_CLOEXEC)) {
  if (!add_to_epoll(arrivals_.get(), stop_event_.get())) {
    throw std::system_error(errno, std::generic_category(), "cannot watch connections");
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void AnonymousTraffic::watch(int socket) {
  sockaddr_storage address{};
  socklen_t size = sizeof(address);
  ::getpeername(socket, reinterpret_cast<sockaddr*>(&address), &size);
  const std::string endpoint = peer_of(address).endpoint;
  const std::scoped_lock lock(mutex_);
  forget(socket);
  connections_[socket] = {endpoint, socket_inode(socket), kMaxAnonymousBytes};
  sockets_[endpoint] = socket;
  if (!add_to_epoll(arrivals_.get(), socket)) ::shutdown(socket, SHUT_RDWR);
}

void AnonymousTraffic::note_request(const std::string& endpoint, size_t size_bytes) {
  const std::scoped_lock lock(mutex_);
  const auto found = sockets_.find(endpoint);
  if (found == sockets_.end()) return;
  connections_.at(found->second).allowed_bytes += size_bytes + kFramingBytesPerCall;
}

void AnonymousTraffic::note_authenticated(const std::string& endpoint) {
  const std::scoped_lock lock(mutex_);
  const auto found = sockets_.find(endpoint);
  if (found == sockets_.end()) return;
  ::epoll_ctl(arrivals_.get(), EPOLL_CTL_DEL, found->second, nullptr);
  forget(found->second);
}

bool AnonymousTraffic::is_anonymous(const std::string& endpoint) {
  const std::scoped_lock lock(mutex_);
  return sockets_.contains(endpoint);
}

void AnonymousTraffic::run(const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [&] { ::eventfd_write(stop_event_.get(), 1); });
  std::array<epoll_event, 64> events{};
  while (!stop.stop_requested()) {
    const int count = ::epoll_wait(arrivals_.get(), events.data(), events.size(), -1);
    for (int i = 0; i < count; ++i) close_if_over(events.at(i).data.fd);
  }
}

void AnonymousTraffic::close_if_over(int socket) {
  const std::scoped_lock lock(mutex_);
  const auto found = connections_.find(socket);
  if (found == connections_.end() || received_bytes(socket) <= found->second.allowed_bytes) return;
  // gRPC may close the socket, and its number be reused, at any time. A duplicate stays the same.
  const OwnedDescriptor held(::fcntl(socket, F_DUPFD_CLOEXEC, 0));
  if (socket_inode(held.get()) == found->second.inode) ::shutdown(held.get(), SHUT_RDWR);
}

void AnonymousTraffic::forget(int socket) {
  const auto forgotten = connections_.extract(socket);
  if (!forgotten) return;
  const auto named = sockets_.find(forgotten.mapped().endpoint);
  if (named != sockets_.end() && named->second == socket) sockets_.erase(named);
}

}  // namespace chirpgrid::server
