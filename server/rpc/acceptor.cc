#include "server/rpc/acceptor.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <cerrno>
#include <limits>

#include "server/base/throttled_log.h"

namespace chirpgrid::server {
namespace {

constexpr std::chrono::milliseconds kPollTime{200};
constexpr std::chrono::seconds kFirstByteTime{20};
constexpr char kTlsHandshakeRecord = 0x16;

}  // namespace

Acceptor::Acceptor(std::vector<Socket> listening, const RateLimits& limits,
                   Connections& connections, Admit admit)
    : listening_(std::move(listening)),
      limits_(limits),
      connections_(connections),
      admit_(std::move(admit)),
      handshakes_(limits.connections / 10.0, Seconds(20)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Acceptor::run(const std::stop_token& stop) {
  // Wakes the poll at once.
  const std::stop_callback on_stop(stop, [&] { ::shutdown(listening_[0].get(), SHUT_RD); });
  while (!stop.stop_requested()) {
    std::vector<pollfd> watched;
    for (const Undecided& waiting : undecided_)
      watched.push_back({waiting.socket.get(), POLLIN, 0});
    for (const Socket& socket : listening_) watched.push_back({socket.get(), POLLIN, 0});
    ::poll(watched.data(), watched.size(), kPollTime.count());

    const auto now = std::chrono::steady_clock::now();
    for (size_t i = 0; i < undecided_.size(); ++i) {
      if (watched[i].revents != 0) decide(undecided_[i]);
    }
    std::erase_if(undecided_, [&](const Undecided& waiting) {
      return waiting.socket.get() < 0 || now > waiting.deadline;
    });
    for (const Socket& socket : listening_) accept_from(socket);
  }
}

void Acceptor::accept_from(const Socket& listening) {
  sockaddr_storage address{};
  socklen_t size = sizeof(address);
  Socket socket(::accept4(listening.get(), reinterpret_cast<sockaddr*>(&address), &size,
                          SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (socket.get() < 0) {
    if (errno != EMFILE && errno != ENFILE) return;
    log_recurring_error("too many open files to take a connection: raise the limit (ulimit -n)");
    std::this_thread::sleep_for(kPollTime);
    return;
  }
  const Peer peer = peer_of(address);
  const bool limited = !peer.loopback || limits_.limit_loopback;
  if (limited && !handshakes_.allow(peer.network, 1)) return;
  const int most = limited ? limits_.connections : std::numeric_limits<int>::max();
  if (!connections_.add(socket.get(), peer, most)) return;
  socket.switch_on(IPPROTO_TCP, TCP_NODELAY);
  if (peer.loopback) {
    undecided_.push_back({std::move(socket), std::chrono::steady_clock::now() + kFirstByteTime});
  } else {
    admit_(socket.release(), true);
  }
}

void Acceptor::decide(Undecided& connection) {
  Socket socket = std::move(connection.socket);
  char first = 0;
  if (::recv(socket.get(), &first, 1, MSG_PEEK) == 1) {
    admit_(socket.release(), first == kTlsHandshakeRecord);
  }
}

}  // namespace chirpgrid::server
