// What a path tells of the tone on it: when it shows, how strong it is, and how sure its track is.

#pragma once

#include <optional>
#include <span>

#include "workunits/tones/exact/path_meter.h"

namespace chirpgrid::tones {

// `values` are the path's in each row, less what stronger tones have given them. It gives nothing
// for a path that only lies on a ridge of raised noise.
std::optional<v1::ToneResult::Tone> describe_tone(const Plan& plan, PathMeter& meter,
                                                  const Path& path, std::span<const double> values);

// What a tone of 1 Hz in every polarisation adds to a whole path of voltages, on average.
double voltage_sum_a_hz(const Plan& plan);

// Over how many bins a tone spreads in one row of the trial's planes.
double width_bins(const Plan& plan, const Trial& trial);

}  // namespace chirpgrid::tones
