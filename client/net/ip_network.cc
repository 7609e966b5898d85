#include "client/net/ip_network.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "common/text.h"

namespace chirpgrid {
namespace {

constexpr int kIpv4PrefixBits = 96;

std::array<uint8_t, 16> ipv4_bytes(const in_addr& address) {
  std::array<uint8_t, 16> bytes{};
  bytes[10] = bytes[11] = 0xff;
  std::memcpy(&bytes[12], &address, sizeof address);
  return bytes;
}

IpNetwork network_of(const sockaddr* address, const sockaddr* mask) {
  if (address->sa_family == AF_INET) {
    return {ipv4_bytes(reinterpret_cast<const sockaddr_in*>(address)->sin_addr),
            kIpv4PrefixBits +
                std::popcount(reinterpret_cast<const sockaddr_in*>(mask)->sin_addr.s_addr)};
  }
  IpNetwork network{
      std::to_array(reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr.s6_addr), 0};
  for (const uint8_t byte : reinterpret_cast<const sockaddr_in6*>(mask)->sin6_addr.s6_addr) {
    network.prefix_bits += std::popcount(byte);
  }
  return network;
}

bool is_within(const IpNetwork& address, std::initializer_list<const char*> networks) {
  return std::ranges::any_of(
      networks, [&](const char* network) { return IpNetwork::parse(network)->contains(address); });
}

}  // namespace

std::optional<IpNetwork> IpNetwork::parse(const std::string& text) {
  const std::string address = first_match(text, "^\\[?([0-9A-Fa-f:.]+)]?(/[0-9]{1,3})?$");
  const std::string bits = first_match(text, "/([0-9]+)$");
  IpNetwork network;
  int skipped_bits = 0;
  if (in_addr ipv4{}; inet_pton(AF_INET, address.c_str(), &ipv4) == 1) {
    network.bytes = ipv4_bytes(ipv4);
    skipped_bits = kIpv4PrefixBits;
  } else if (inet_pton(AF_INET6, address.c_str(), network.bytes.data()) != 1) {
    return std::nullopt;
  }
  if (!bits.empty()) network.prefix_bits = skipped_bits + leading_number(bits);
  return network.prefix_bits <= 128 ? std::optional(network) : std::nullopt;
}

bool IpNetwork::contains(const IpNetwork& other) const {
  for (int bit = 0; bit < prefix_bits; ++bit) {
    if (((bytes[bit / 8] ^ other.bytes[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return other.prefix_bits >= prefix_bits;
}

std::vector<AttachedNetwork> attached_networks() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  std::vector<AttachedNetwork> attached;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const sockaddr* address = entry->ifa_addr;
    if (address == nullptr || entry->ifa_netmask == nullptr) continue;
    if (address->sa_family != AF_INET && address->sa_family != AF_INET6) continue;
    attached.push_back(
        {network_of(address, entry->ifa_netmask), (entry->ifa_flags & IFF_POINTOPOINT) != 0});
  }
  return attached;
}

bool is_local_address(const std::string& address, std::span<const AttachedNetwork> attached) {
  const std::optional<IpNetwork> peer = IpNetwork::parse(address);
  if (!peer) return false;
  // As in routing, the narrowest network decides.
  const AttachedNetwork* route = nullptr;
  for (const AttachedNetwork& candidate : attached) {
    const bool narrower =
        route == nullptr || candidate.network.prefix_bits > route->network.prefix_bits;
    if (narrower && candidate.network.contains(*peer)) route = &candidate;
  }
  if (route != nullptr) return !route->point_to_point;
  // 100.64.0.0/10 and fc00::/7 are left out, because mesh VPNs use them across the internet.
  return is_within(*peer, {"127.0.0.0/8", "::1", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"});
}

bool is_public_address(const sockaddr_storage& address) {
  if (address.ss_family != AF_INET) {
    // Only 2000::/3 is global. This also turns away IPv4 addresses written as IPv6.
    return address.ss_family == AF_INET6 &&
           reinterpret_cast<const sockaddr_in6&>(address).sin6_addr.s6_addr[0] >> 5 == 1;
  }
  return !is_within({ipv4_bytes(reinterpret_cast<const sockaddr_in&>(address).sin_addr)},
                    {"0.0.0.0/8", "127.0.0.0/8",                       // This machine
                     "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16",  // Private
                     "100.64.0.0/10", "169.254.0.0/16",  // Shared within a provider; link-local
                     "192.0.0.0/24", "198.18.0.0/15",    // Protocol assignments; benchmarking
                     "224.0.0.0/3"});                    // Multicast and reserved
}

}  // namespace chirpgrid
