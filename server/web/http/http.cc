#include "server/web/http/http.h"

#include <fmt/core.h>

#include <cctype>

namespace chirpgrid::server::web {
namespace {

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char byte : text) {
    if (std::isalnum(byte) != 0 || byte == '-' || byte == '_' || byte == '.') {
      encoded += static_cast<char>(byte);
    } else {
      encoded += fmt::format("%{:02X}", byte);
    }
  }
  return encoded;
}

}  // namespace

std::string url_with(std::string_view path, Parameters parameters, const Parameters& changes) {
  for (const auto& [key, value] : changes) parameters[key] = value;
  std::string url(path);
  char separator = '?';
  for (const auto& [key, value] : parameters) {
    if (value.empty()) continue;
    url += separator + percent_encoded(key) + '=' + percent_encoded(value);
    separator = '&';
  }
  return url;
}

}  // namespace chirpgrid::server::web
