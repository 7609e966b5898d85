#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace chirpgrid {

// "NVIDIA", "AMD", "Intel" or "Arm", from a maker's or a product's name. Otherwise empty.
inline std::string_view vendor_named_in(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kSpellings{
      {{"NVIDIA", "NVIDIA"},
       {"Advanced Micro", "AMD"},
       {"AMD", "AMD"},
       {"Intel", "Intel"},
       {"ARM", "Arm"},
       {"Arm", "Arm"}}};
  for (const auto& [spelling, vendor] : kSpellings) {
    if (text.find(spelling) != std::string_view::npos) return vendor;
  }
  return "";
}

}  // namespace chirpgrid
