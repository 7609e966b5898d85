// How deep the search of a unit goes, and whether its result has room for all that it finds.

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>

#include "workunits/analysis.h"
#include "workunits/seti/exact/detection.h"
#include "workunits/seti/signals/result_reader.h"
#include "workunits/seti/split/unit_search.h"

namespace chirpgrid {
namespace {

// The power of the tone, over a bin's mean noise, that at least one of `spectra` shows above the
// threshold half of the time. Noise moves a strong bin's amplitude by a Gaussian of variance 1/2,
// and lifts it by a quarter of its inverse.
double power_found_half_the_time(double threshold, double spectra) {
  const double needed = std::sqrt(threshold) - 0.25 / std::sqrt(threshold);
  double low = 0;
  double high = needed;
  for (int step = 0; step < 24; ++step) {
    const double amplitude = (low + high) / 2;
    const double miss_chance = std::pow(std::erfc(amplitude - needed) / 2, spectra);
    (miss_chance > 0.5 ? low : high) = amplitude;
  }
  return high * high;
}

double weakest_cn0_hz(const v1::Unit& unit, const SearchDepth& depth) {
  const double bins = depth.longest_fft_length;
  const double fft_s = depth.longest_fft_s;
  // A tone is part of the mean that it is measured against.
  const double nominal = std::min<double>(unit.narrowband().spikes().threshold(), bins - 1);
  const double threshold = nominal * (bins - 1) / (bins - nominal);
  // Half of all tones lie over a quarter of a bin from its middle, where sinc^2 leaves this share.
  // Neighbouring drifts make up for that, as injected tones show, if the search has any.
  constexpr double kMedianShareInBin = 0.81;
  const bool has_other_drifts = depth.max_drift_hz_per_s * fft_s * fft_s >= 0.5;
  const double power = power_found_half_the_time(threshold, unit.samples().count() / bins);
  return power / (has_other_drifts ? 1 : kMedianShareInBin) / fft_s;
}

// A plan is slow to make, and its cells are the same for all the units of a stream.
const Plan& plan_with_cells_of(const v1::Unit& unit) {
  thread_local std::tuple<std::string, uint32_t, double> last_shape;
  thread_local Plan plan;
  std::tuple shape(unit.narrowband().SerializeAsString(), unit.samples().count(),
                   unit.band().sample_rate_hz());
  if (shape != last_shape) plan = make_plan(unit);
  last_shape = std::move(shape);
  return plan;
}

}  // namespace

SearchDepth SetiResultReader::depth(const v1::Unit& settings) const {
  const v1::NarrowbandSearch& search = settings.narrowband();
  SearchDepth depth{.longest_fft_length = std::bit_floor(search.fft_lengths()),
                    .thresholds = thresholds_in_use(search)};
  depth.longest_fft_s = depth.longest_fft_length / settings.band().sample_rate_hz();
  for (const v1::ChirpRange& range : search.chirp_ranges()) {
    depth.max_drift_hz_per_s = std::max(depth.max_drift_hz_per_s, range.limit_hz_per_s());
  }
  if (depth.thresholds.contains(v1::Detection::SPIKE)) {
    depth.weakest_cn0_db_hz = 10 * std::log10(weakest_cn0_hz(settings, depth));
  }
  return depth;
}

// A search that keeps the strongest never overflows, but a row of its cells may fill.
bool SetiResultReader::is_full(const SearchedUnit& unit) const {
  const auto result = parse_message<v1::Result>(unit.records);
  const v1::NarrowbandSearch& search = unit.settings.narrowband();
  if (!search.has_strongest()) return result.overflow();
  if (static_cast<uint32_t>(result.detections_size()) < search.max_signals()) return false;
  const Plan& plan = plan_with_cells_of(unit.settings);
  std::map<uint32_t, uint32_t> by_row;
  return std::ranges::any_of(result.detections(), [&](const v1::SetiRecord& detection) {
    return ++by_row[plan.cells.row_of(cell_of(plan, detection))] >= search.max_signals();
  });
}

}  // namespace chirpgrid
