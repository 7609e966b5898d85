#include "server/web/pages/html.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "common/text.h"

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

std::string escaped(std::string_view text) {
  constexpr std::string_view kSpecial = "&<>\"'";
  constexpr std::array kEntities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  const bool is_plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
  std::string safe;
  for (const char letter : is_plain ? std::string(text) : printable(text)) {
    const size_t special = kSpecial.find(letter);
    special == std::string_view::npos ? safe += letter : safe += kEntities[special];
  }
  return safe;
}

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
