#pragma once

#include <optional>

#include "workunits/seti/plan/plan.h"
#include "workunits/signals/pictures/cutout.h"

namespace chirpgrid {

struct SetiCutout : Cutout {
  v1::Unit settings;
  Plan plan;
};

std::optional<Profile> draw_profile(const SetiCutout& cutout);

}  // namespace chirpgrid
