// IP addresses, and which of them can be reached without crossing the internet.

#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace chirpgrid {

// An IPv4 network is kept as its place within ::ffff:0:0/96.
struct IpNetwork {
  // "10.0.0.0/8", "fc00::/7", or one address, which may stand in brackets.
  static std::optional<IpNetwork> parse(const std::string& text);

  [[nodiscard]] bool contains(const IpNetwork& other) const;

  std::array<uint8_t, 16> bytes{};
  int prefix_bits = 128;
};

struct AttachedNetwork {
  IpNetwork network;
  bool point_to_point = false;  // A VPN or a modem, whose traffic goes far whatever its addresses.
};

// Those of this machine's interfaces.
std::vector<AttachedNetwork> attached_networks();

// Whether it is this machine's, on an attached network, or private. Other text is not.
bool is_local_address(const std::string& address, std::span<const AttachedNetwork> attached);

// Whether it is on the internet, rather than this machine or the network around it.
bool is_public_address(const sockaddr_storage& address);

}  // namespace chirpgrid
