#include "client/net/join_address.h"

#include <arpa/inet.h>

#include <stdexcept>

#include "common/text.h"

namespace chirpgrid {

JoinAddress::JoinAddress(const std::string& text) {
  const std::string lower = fold_case(trimmed(text));
  host = first_match(lower, "^([a-z0-9._-]+|\\[[0-9a-f:.]+]):");
  port = first_match(lower, ":([0-9]{1,5})(#|$)");
  certificate_sha256 = first_match(lower, "#sha256=([0-9a-f]{64})$");
  const int port_number = leading_number(port);
  if (host.empty() || port_number < 1 || port_number > 65535 || lower != this->text()) {
    throw std::invalid_argument(
        '"' + text + "\" is not HOST:PORT, nor HOST:PORT#sha256= and 64 hexadecimal digits");
  }
}

std::string JoinAddress::text() const {
  return certificate_sha256.empty() ? target() : target() + "#sha256=" + certificate_sha256;
}

bool JoinAddress::is_loopback() const {
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

bool JoinAddress::is_same_server(const JoinAddress& other) const {
  if (!certificate_sha256.empty() && !other.certificate_sha256.empty()) {
    return certificate_sha256 == other.certificate_sha256;
  }
  return host == other.host || (is_loopback() && other.is_loopback());
}

}  // namespace chirpgrid
