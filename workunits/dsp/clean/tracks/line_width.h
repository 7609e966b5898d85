// How wide a carrier is. One that is wider than a bin has peaks there by chance, which lead
// anywhere, so it must be followed in shorter spectra.

#pragma once

#include <optional>
#include <span>

#include "workunits/dsp/clean/peaks.h"
#include "workunits/dsp/clean/tracks/path.h"

namespace chirpgrid::clean {

inline constexpr double kPureLineShare = 0.75;

struct LineWidth {
  double width = 0;       // A bin of the longest spectrum that holds most of its power.
  double line_share = 1;  // Of its power, that the points hold.
  // In the shorter spectra that suit it, as far as it is strong enough for them.
  std::optional<Peak> better_peak;
};

// The points were followed from the peak.
LineWidth measure_line_width(const Band& band, const Peak& peak, std::span<const PathPoint> points);

}  // namespace chirpgrid::clean
