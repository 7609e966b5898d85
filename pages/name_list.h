#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <string>

namespace chirpgrid::pages {

// Such as "a, b, c and 2 more".
inline std::string first_names(const std::set<std::string>& names) {
  constexpr ptrdiff_t kMostNamed = 3;
  const ptrdiff_t named = std::min(std::ssize(names), kMostNamed);
  const ptrdiff_t others = std::ssize(names) - named;
  return fmt::format("{}{}", fmt::join(names.begin(), std::next(names.begin(), named), ", "),
                     others > 0 ? fmt::format(" and {} more", others) : "");
}

}  // namespace chirpgrid::pages
