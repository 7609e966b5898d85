// The names of labels.

#pragma once

#include <array>
#include <string_view>

#include "workunits/signals/catalogue.h"

namespace chirpgrid {

inline constexpr std::array kLabels{Label::kCandidate, Label::kInterference, Label::kKnownSource,
                                    Label::kNone};

constexpr std::string_view label_name(Label label) {
  constexpr std::array kNames{"unlabelled", "candidate", "interference", "known-source"};
  return kNames.at(static_cast<size_t>(label));
}

}  // namespace chirpgrid
