// Settles a difference between two results without a third search. Each record of one that the
// other lacks is recomputed, and either proves an omission or lies within rounding of a threshold.

#pragma once

#include <optional>
#include <string>

#include "chirpgrid/v1/seti.pb.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {

struct Omission {
  std::optional<std::string> proven;  // What is missing.
  bool undecided = false;             // Something is missing that may or may not belong.
};

// What `witness` shows that `suspect` left out. The witness's records are computed in float64, but
// need not be all of the unit's. The suspect's coordinates must be in the plan.
Omission find_omission(const PreparedUnit& unit, const v1::Result& suspect,
                       const v1::Result& witness);

}  // namespace chirpgrid
