#pragma once

#include <cstdint>

#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {

// A small unit with settings that no telescope has, and often with a carrier, bursts or silence.
PreparedUnit make_odd_unit(uint64_t seed, bool strongest_rule = false);

}  // namespace chirpgrid
