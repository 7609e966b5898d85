// What one signal makes the search see in places other than its own.

#pragma once

#include <limits>

#include "workunits/signals/hit.h"

namespace chirpgrid {

// De-chirping wraps round a unit's band. Between units nothing does.
inline constexpr double kNoWrap = std::numeric_limits<double>::infinity();

// What the envelopes here are multiplied by: a source lies off its bin, and its power wavers.
inline constexpr double kLeniency = 3;

// The least distance between the two hits' lines during that time.
double closest_hz(const Hit& a, const Hit& b, TimeSpan during, double band_hz);

// The most power that the tone behind the spike `source` puts into one of the probe's spectra
// during that time. It is taken to last `linger_s` beyond the source's span, either way.
double tone_leak(const Hit& source, const Hit& probe, TimeSpan during, double linger_s,
                 double band_hz);

// Whether noise under the threshold could have lifted this leak to the probe's strength.
bool could_lift(double leak, const Hit& probe);

// Whether a spike may be nothing but a skirt of a stronger one.
bool is_skirt(const Hit& source, const Hit& probe, double linger_s, double band_hz);

bool move_together(const Hit& a, const Hit& b);

// Whether a spike is a much weaker line that moves along with another, close beside it.
bool is_sideband(const Hit& source, const Hit& probe);

// Whether the bursts of a pulse, triplet or Gaussian account for the probe: a line of their comb,
// or the same bursts seen at another drift or FFT length.
bool bursts_explain(const Hit& source, const Hit& probe, double band_hz);

// Whether the bursts' bin is narrow enough to single the spike out. A tone lies in some wide bin of
// every crackle, and has nothing to do with it.
bool singles_out(const Hit& bursts, const Hit& spike);

// The amplitude, as the root of a power, that a tone gives to an autocorrelation.
double autocorrelation_leak(const Hit& source, const Hit& probe);

}  // namespace chirpgrid
