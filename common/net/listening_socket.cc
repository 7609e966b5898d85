#include "common/net/listening_socket.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <memory>
#include <system_error>

namespace chirpgrid {
namespace {

using Addresses = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Addresses resolve_host(std::string host) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), nullptr, &hints, &found); code != 0) {
    throw std::runtime_error(fmt::format("cannot listen on {}: {}", host, gai_strerror(code)));
  }
  return {found, freeaddrinfo};
}

in_port_t& port_of(sockaddr_storage& address) {
  return address.ss_family == AF_INET ? reinterpret_cast<sockaddr_in&>(address).sin_port
                                      : reinterpret_cast<sockaddr_in6&>(address).sin6_port;
}

// Returns errno, or 0.
int add_socket(const addrinfo& entry, ListeningSockets& listening) {
  sockaddr_storage address{};
  std::memcpy(&address, entry.ai_addr, entry.ai_addrlen);
  port_of(address) = htons(listening.port);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = entry.ai_addrlen;

  Socket socket(::socket(entry.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (socket.get() < 0) return errno;
  socket.switch_on(SOL_SOCKET, SO_REUSEADDR);  // For a restart while old connections linger.
  if (::bind(socket.get(), generic, size) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), generic, &size) != 0) {
    return errno;
  }
  listening.port = ntohs(port_of(address));
  std::array<char, NI_MAXHOST> digits{};
  ::getnameinfo(generic, size, digits.data(), digits.size(), nullptr, 0, NI_NUMERICHOST);
  std::string_view own = digits.data();
  if (own.starts_with("::ffff:")) own.remove_prefix(own.rfind(':') + 1);
  listening.loopback_only &= own == "::1" || own.starts_with("127.");
  listening.all_interfaces |= own == "::" || own == "0.0.0.0";
  listening.sockets.push_back(std::move(socket));
  return 0;
}

}  // namespace

void Socket::switch_on(int level, int option) const {
  const int on = 1;
  ::setsockopt(get(), level, option, &on, sizeof(on));
}

ListeningSockets listen_on(const std::string& address) {
  const size_t colon = address.rfind(':');
  uint16_t port = 0;
  const char* end = address.data() + address.size();
  const auto parsed = std::from_chars(address.data() + colon + 1, end, port);
  if (colon == std::string::npos || colon == 0 || parsed.ec != std::errc() || parsed.ptr != end) {
    throw std::invalid_argument(fmt::format("\"{}\" is not HOST:PORT", address));
  }
  ListeningSockets listening;
  listening.host = address.substr(0, colon);
  listening.port = port;
  const Addresses addresses = resolve_host(listening.host);
  int failure = 0;
  for (const addrinfo* entry = addresses.get(); entry != nullptr; entry = entry->ai_next) {
    // A name may also stand for an address of a kind that this machine has switched off.
    if (const int code = add_socket(*entry, listening); code != 0) failure = code;
    if (failure == EADDRINUSE && listening.sockets.empty()) break;
  }
  if (listening.sockets.empty()) {
    throw std::system_error(failure, std::generic_category(), "cannot listen on " + address);
  }
  return listening;
}

}  // namespace chirpgrid
