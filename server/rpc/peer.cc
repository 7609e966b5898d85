#include "server/rpc/peer.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <array>

namespace chirpgrid::server {
namespace {

std::string address_text(int family, const void* address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(family, address, text.data(), text.size());
}

Peer ipv4_peer(in_addr address, std::string_view port) {
  const std::string text = address_text(AF_INET, &address);
  return {text, ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET, text + ' ' + std::string(port)};
}

Peer ipv6_peer(in6_addr address, std::string_view port) {
  if (IN6_IS_ADDR_V4MAPPED(&address)) return ipv4_peer({address.s6_addr32[3]}, port);
  const std::string endpoint = address_text(AF_INET6, &address) + ' ' + std::string(port);
  if (IN6_IS_ADDR_LOOPBACK(&address)) return {"::1", true, endpoint};
  address.s6_addr32[2] = address.s6_addr32[3] = 0;
  return {address_text(AF_INET6, &address) + "/64", false, endpoint};
}

}  // namespace

Peer peer_of(const sockaddr_storage& address) {
  if (address.ss_family == AF_INET) {
    const auto& ipv4 = reinterpret_cast<const sockaddr_in&>(address);
    return ipv4_peer(ipv4.sin_addr, std::to_string(ntohs(ipv4.sin_port)));
  }
  const auto& ipv6 = reinterpret_cast<const sockaddr_in6&>(address);
  return ipv6_peer(ipv6.sin6_addr, std::to_string(ntohs(ipv6.sin6_port)));
}

Peer peer_of(std::string_view grpc_peer) {
  const std::string_view host_and_port = grpc_peer.substr(grpc_peer.find(':') + 1);
  std::string_view host = host_and_port.substr(0, host_and_port.rfind(':'));
  const std::string_view port = host_and_port.substr(host_and_port.rfind(':') + 1);
  if (in_addr address{}; inet_pton(AF_INET, std::string(host).c_str(), &address) == 1) {
    return ipv4_peer(address, port);
  }
  constexpr std::string_view kOpeningBracket = "%5B";
  if (host.starts_with(kOpeningBracket)) host.remove_prefix(kOpeningBracket.size());
  host = host.substr(0, host.find('%'));  // The closing bracket, or a zone.
  if (in6_addr address{}; inet_pton(AF_INET6, std::string(host).c_str(), &address) == 1) {
    return ipv6_peer(address, port);
  }
  return {"unknown", false};
}

}  // namespace chirpgrid::server
