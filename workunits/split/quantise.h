#pragma once

#include <cstdint>
#include <string>

#include "workunits/split/whitened_unit.h"

namespace chirpgrid {

// The data of a COMPLEX_INT8 unit whose base frequency is the band's lower edge.
std::string quantise_unit(const WhitenedUnit& unit, uint32_t seed);

}  // namespace chirpgrid
