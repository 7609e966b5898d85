// How a label may be typed.

#pragma once

#include <algorithm>
#include <string>

#include "common/text.h"

namespace chirpgrid::server {

// "Known source" and known_source both mean known-source.
inline std::string as_label_name(const std::string& typed) {
  std::string name = fold_case(typed);
  std::ranges::replace_if(
      name, [](char c) { return c == ' ' || c == '_'; }, '-');
  return name;
}

}  // namespace chirpgrid::server
