#include "tests/client/test_proxy.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

namespace chirpgrid {
namespace {

constexpr int kProxyPollMs = 20;

sockaddr_in loopback_port(int port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}; }

}  // namespace

TestProxy::TestProxy(int server_port)
    : server_port_(server_port), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in own = loopback_port(0);
  socklen_t size = sizeof own;
  check_call(bind(listener_.get(), reinterpret_cast<sockaddr*>(&own), size), "bind");
  check_call(listen(listener_.get(), 8), "listen");
  getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&own), &size);
  address = "127.0.0.1:" + std::to_string(ntohs(own.sin_port));
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (pollfd waiting{listener_.get(), POLLIN, 0}; poll(&waiting, 1, kProxyPollMs) <= 0)
        continue;
      relay(OwnedDescriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)).get(), stop);
    }
  });
}

void TestProxy::relay(int caller, const std::stop_token& stop) {
  std::string head;
  for (char letter = 0; !head.ends_with("\r\n\r\n"); head += letter) {
    if (recv(caller, &letter, 1, 0) != 1) return;
  }
  requests.change([&](std::string& all) { all += head; });
  const OwnedDescriptor server(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in target = loopback_port(server_port_);
  if (connect(server.get(), reinterpret_cast<sockaddr*>(&target), sizeof target) != 0) return;
  const std::string accepted = "HTTP/1.1 200 OK\r\n\r\n";
  send(caller, accepted.data(), accepted.size(), MSG_NOSIGNAL);
  std::array<pollfd, 2> ends{{{caller, POLLIN, 0}, {server.get(), POLLIN, 0}}};
  std::array<char, 16384> bytes{};
  while (!stop.stop_requested()) {
    if (poll(ends.data(), ends.size(), kProxyPollMs) <= 0) continue;
    for (const int from : {0, 1}) {
      if (ends[from].revents == 0) continue;
      const ssize_t size = recv(ends[from].fd, bytes.data(), bytes.size(), 0);
      if (size <= 0) return;
      send(ends[1 - from].fd, bytes.data(), size, MSG_NOSIGNAL);
    }
  }
}

}  // namespace chirpgrid
