// What cleaning changed in a unit's rows, as it was before. Pictures are drawn from it.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "chirpgrid/v1/tones.pb.h"

namespace chirpgrid::tones {

// Places count through all rows, and must rise from call to call. A NaN counts as mean noise.
void add_recorded_powers(uint32_t first_place, std::span<const float> sigmas,
                         v1::RecordedPowers& recorded);

// Every power of the unit, in standard deviations over the noise's mean. `recorded` may be empty.
// Throws InputError if it is damaged.
std::vector<float> decode_recorded_powers(const std::string& samples, const std::string& recorded);

}  // namespace chirpgrid::tones
