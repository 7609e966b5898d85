#include "workunits/tones/settings.h"

#include <algorithm>
#include <cmath>

#include "workunits/tones/plan/plan.h"

namespace chirpgrid::tones {

v1::Unit make_blank_unit(v1::ToneSearch search, double lowest_hz, const Settings& settings,
                         double searched_bins) {
  const bool voltages = search.has_voltages();
  v1::Unit unit;
  unit.set_format_version(1);
  unit.mutable_samples()->set_encoding(voltages ? v1::Samples::SPECTRA_COMPLEX_INT8
                                                : v1::Samples::SPECTRA_POWER_UINT8);
  unit.mutable_samples()->set_count(search.rows() * search.bins() *
                                    (voltages ? search.voltages().polarisations() : 1));
  v1::Band& band = *unit.mutable_band();
  band.set_sample_rate_hz(search.bins() * search.bin_hz());
  band.set_base_frequency_hz(lowest_hz);
  band.set_center_frequency_hz(lowest_hz + (search.bins() - 1) * search.bin_hz() / 2);
  band.set_edge_divisor(search.bins());

  search.set_version(1);
  search.set_max_drift_hz_per_s(settings.max_drift_hz_per_s);
  search.set_threshold(kLeastThreshold);
  unit.mutable_settings()->PackFrom(search);
  search.set_recording_paths(Plan(unit).independent_paths() * searched_bins / search.bins());
  const double fitted =
      std::round(100 * std::log(search.recording_paths() / settings.false_alarms));
  search.set_threshold(std::max(settings.spike_threshold.value_or(fitted / 100), kLeastThreshold));
  unit.mutable_settings()->PackFrom(search);
  return unit;
}

}  // namespace chirpgrid::tones
