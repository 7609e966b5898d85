#pragma once

#include <optional>

#include "workunits/seti/plan/plan.h"
#include "workunits/signals/pictures/cutout.h"

namespace chirpgrid {

struct SetiCutout : Cutout {
  v1::Unit settings;
  Plan plan;
  v1::SetiRecord record;  // It is empty for a strong signal, which the search did not see.
};

std::optional<Profile> draw_profile(const SetiCutout& cutout);

}  // namespace chirpgrid
