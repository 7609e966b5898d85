// How a carrier's power changes with time, which gives a strong signal its type and strength.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "workunits/dsp/clean/tracks/baseband.h"

namespace chirpgrid::clean {

// Bursts that keep their phase make evenly spaced lines, which show them even where no single burst
// can be seen.
struct Comb {
  double spacing = 0;
  double center = 0;      // From the carrier.
  double half_width = 0;  // To its last line.
  double duty = 0;        // The share of the time that the bursts take.
  double on_power = 0;    // During them.
};
std::optional<Comb> find_comb(const Baseband& baseband, double rate_hz);

struct Burst {
  double time = 0;  // Of its middle.
  double length = 0;
};

struct Beat {
  std::vector<Burst> bursts;
  double on_power = 0;
  double noise = 0;  // Its density between them. The floor of long spectra holds the bursts too.
};

// The period of three or more bursts, which are in order, if they have one. They must fill at least
// `least_share` of the places that it gives them.
std::optional<double> find_period(std::span<const Burst> bursts, double least_share);

struct PowerHistory {
  std::vector<Burst> bursts;  // One, if it never pauses, or its pauses are too brief to see.
  double on_ratio = 0;        // Its power during them, over the noise's density.
  // When it was highest, if it rose and fell as the beam does.
  std::optional<double> transit;
};
// The carrier lasts `least_duration` at least. `beam` is between the half-power points.
PowerHistory trace_power(const Band& band, const Baseband& baseband, double least_duration,
                         std::optional<double> beam);

}  // namespace chirpgrid::clean
