// Measures a signal that has no sharp line, by the pulse-pair method of weather radars.
//
// Each sample times the conjugate of one a lag before has the phase 2 pi lag frequency, whatever
// the modulation, as long as the signal stays coherent for so long. So bursts, data and a
// scintillating line all give their mean frequency and its drift. The lag is doubled until the
// coherence is lost, which also gives the signal's width.

#pragma once

#include <optional>

#include "workunits/dsp/clean/tracks/path.h"

namespace chirpgrid::clean {

inline constexpr int64_t kLeastCentreLineSamples = 64;

// The straight line that a signal's mean frequency follows.
struct CentreLine {
  double time = 0;  // At which the frequency is given, and best known.
  double frequency = 0;
  double frequency_error = 0;
  double drift = 0;  // It is 0 unless it is clear.
  double drift_error = 0;
  double width = 0;     // Between its half-power points.
  double on_ratio = 0;  // Its power while it is on, over the noise's density.

  [[nodiscard]] double frequency_at(double when) const { return frequency + drift * (when - time); }
};

// The signal must lie within `reach` of the straight `guide`, and be the strongest there. `noise`
// is the density beside it. Nothing, if it is too brief or too faint to show a drift, or jumps from
// one frequency to another.
std::optional<CentreLine> measure_centre_line(const Band& band, SampleRange range,
                                              const Path& guide, double reach, double noise);

}  // namespace chirpgrid::clean
