#pragma once

#include <optional>

#include "workunits/seti/plan/plan.h"
#include "workunits/signals/pictures/cutout.h"

namespace chirpgrid {

struct SetiSighting : Sighting {
  v1::Unit settings;
  Plan plan;
};

std::optional<Profile> draw_profile(const SetiSighting& sighting);

}  // namespace chirpgrid
