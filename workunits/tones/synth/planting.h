// Made-up units, and tones added to real ones.

#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <string>

#include "workunits/tones/exact/path_meter.h"

namespace chirpgrid::tones {

// Noise, for a search that needs no version or threshold.
v1::Unit make_noise_unit(const v1::ToneSearch& search, double max_drift_hz_per_s, uint64_t seed);

// Raises the noise along a random path until its sum is about `excess` times the threshold, as a
// false alarm's might be. Returns the path with its sum, or nothing if the samples have no room.
std::optional<Path> plant_path(const Plan& plan, double excess, std::mt19937_64& random,
                               std::string& samples);

}  // namespace chirpgrid::tones
