#include "pages/html.h"

#include <algorithm>
#include <array>

#include "common/text.h"

namespace chirpgrid::pages {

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

}  // namespace chirpgrid::pages
