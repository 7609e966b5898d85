// Finds the boxes that stand out in a single row. Tracks are grown from them.

#pragma once

#include "workunits/tones/filterbank/strong/meter.h"

namespace chirpgrid::tones::filterbank {

// Noise gives some tens of seeds in a unit, and each is soon dropped.
inline constexpr double kSeedSigmas = 4.75;

// The strongest first. None is wider than `widest` bins.
std::vector<RowBox> find_seeds(const Meter& meter, int widest);

}  // namespace chirpgrid::tones::filterbank
