// What a user asks of the tone search, and the units that follow from it.

#pragma once

#include <optional>

#include "chirpgrid/v1/tones.pb.h"
#include "chirpgrid/v1/unit.pb.h"

namespace chirpgrid::tones {

struct Settings {
  double max_drift_hz_per_s = 10;  // Either way.
  double false_alarms = 0.01;      // In the whole recording.
  std::optional<double> spike_threshold;
  // These two are for voltages.
  std::optional<double> longest_fft_s;
  double longest_sum_s = 320;
};

// A unit without its samples' data, whose bin 0 is centred on `lowest_hz`. `search` needs no
// version or threshold. The recording holds `searched_bins` in all, counted once for each sum of
// rows, and without the margins that its units share.
v1::Unit make_blank_unit(v1::ToneSearch search, double lowest_hz, const Settings& settings,
                         double searched_bins);

}  // namespace chirpgrid::tones
