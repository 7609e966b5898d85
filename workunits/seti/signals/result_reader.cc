// From a result's detections to hits, and from those to signals.

#include "workunits/seti/signals/result_reader.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <map>
#include <tuple>

#include "workunits/analysis.h"
#include "workunits/seti/exact/detection.h"
#include "workunits/seti/follow_up/follow_up.h"
#include "workunits/seti/split/noise_model.h"
#include "workunits/seti/split/unit_search.h"
#include "workunits/signals/merging/merge.h"

namespace chirpgrid {
namespace {

v1::Detection common_fields(const v1::SetiRecord& record) {
  v1::Detection detection;
  detection.set_type(record.type());
  detection.set_fft_length(record.fft_length());
  detection.set_chirp_rate_hz_per_s(record.chirp_rate_hz_per_s());
  detection.set_time_s(record.time_s());
  detection.set_detection_frequency_hz(record.detection_frequency_hz());
  detection.set_peak_power(record.peak_power());
  detection.set_delay_s(record.delay_s());
  detection.set_period_s(record.period_s());
  return detection;
}

// A burst raises the mean of its own spectrum, so its power cannot pass the FFT's length.
void measure_spike(const Plan& plan, Hit& hit) {
  const bool brief = hit.fft_length <= plan.sample_count / 64;
  hit.strength = hit.power / (brief ? std::max(1 - hit.power / hit.fft_length, 0.05) : 1);
  hit.threshold = plan.spikes.threshold;
}

void measure_gaussian(const Plan& plan, const v1::SetiRecord& detection, Hit& hit) {
  const double duration_s = plan.sample_count / plan.band.sample_rate_hz;
  const double half_width_s = detection.sigma() * duration_s / plan.gaussians.series_length;
  hit.span_s = 2 * half_width_s;
  hit.summed = hit.span_s / hit.spectrum_s;
  hit.strength = detection.peak_power() / detection.mean_power();
  hit.threshold = plan.gaussians.peak_power_threshold;
}

void measure_bursts(const Plan& plan, const v1::SetiRecord& detection, Hit& hit) {
  hit.background = detection.mean_power() / (plan.mean_sample_power * hit.fft_length);
  hit.strength = detection.peak_power() * hit.background;
  if (hit.type == v1::Detection::TRIPLET) {
    hit.summed = 3;
    hit.span_s = 2 * hit.period_s + hit.spectrum_s;
    hit.threshold = plan.triplet_threshold * hit.background;
    return;
  }
  hit.summed = detection.fold().base_folds() << detection.fold().level();
  hit.span_s = plan.length_of(detection.pair()).chunks.length * hit.spectrum_s;
  hit.threshold = detection.snr_threshold() / std::sqrt(hit.summed) * hit.background;
}

// Its time counts from the unit's start.
Hit measured_hit(const Plan& plan, const v1::SetiRecord& detection, Hit hit) {
  hit.time_s = detection.time_s();
  if (hit.is_spike()) {
    measure_spike(plan, hit);
  } else if (hit.type == v1::Detection::AUTOCORRELATION) {
    hit.threshold = plan.autocorrelations.threshold;
  } else if (hit.type == v1::Detection::GAUSSIAN) {
    measure_gaussian(plan, detection, hit);
  } else {
    measure_bursts(plan, detection, hit);
  }
  hit.cn0_hz = hit.strength * hit.bin_hz();
  // The search's choice of drift moves a tone about within its bin.
  hit.frequency_error_hz = (hit.is_spike() ? 0.25 : 0.4) * hit.bin_hz();
  return hit;
}

// However strong a tone is, the search trades up to a bin of drift for a better place in the bin.
// Noise adds its Cramer-Rao bound to that. One found at the search's limit may be faster still.
double drift_error_hz_per_s(const Hit& hit, double limit_hz_per_s) {
  const double error =
      std::sqrt(0.4 + 9 / std::max(hit.evidence(), 1.0)) / (hit.spectrum_s * hit.span_s);
  const double to_spare = limit_hz_per_s - std::abs(hit.drift_hz_per_s);
  const bool pinned = hit.is_spike() && to_spare < std::min(error, 0.2 * limit_hz_per_s);
  return pinned ? 3 * error : error;
}

double max_drift_hz_per_s(const v1::NarrowbandSearch& search) {
  if (search.has_follow_up()) return search.follow_up().max_drift_hz_per_s();
  return std::ranges::max(search.chirp_ranges(), {}, &v1::ChirpRange::limit_hz_per_s)
      .limit_hz_per_s();
}

// By the index of the FFT length.
std::vector<double> drift_limits(const Plan& plan, double most_hz_per_s) {
  std::vector<double> limits(plan.lengths.size());
  for (const Pair& pair : plan.pairs) {
    limits[pair.length_index] =
        std::min(std::abs(pair.chirp_steps) * plan.chirp_step_hz_per_s, most_hz_per_s);
  }
  return limits;
}

// At either end of a unit, a tone that merely stops or starts fits as well as the beam does.
void doubt_cut_gaussians(TimeSpan unit, Hits& signal) {
  const auto best = std::ranges::find(signal, v1::Detection::GAUSSIAN, &Hit::type);
  if (best == signal.end() || std::ranges::none_of(signal, &Hit::is_spike)) return;
  const double margin_s = std::min(best->time_s - unit.first_s, unit.last_s - best->time_s);
  if (margin_s > 0.75 * best->span_s) return;
  for (Hit& hit : signal) {
    if (hit.type == v1::Detection::GAUSSIAN) hit.role = Role::kSideEffect;
  }
}

// How deep the search of a unit goes, and whether its result has room for all that it finds.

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
  const double nominal = std::min<double>(depth.thresholds.at(v1::Detection::SPIKE), bins - 1);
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

std::vector<v1::Detection> SetiResultReader::candidates(const std::string& records) const {
  const auto result = parse_message<v1::Result>(records);
  std::vector<v1::Detection> detections;
  std::ranges::transform(final_detections(result), std::back_inserter(detections), common_fields);
  return detections;
}

std::vector<Hits> SetiResultReader::merge_candidates(const SearchedUnit& unit) const {
  const UnitFrame& frame = unit.frame;
  const v1::NarrowbandSearch& search = unit.settings.narrowband();
  const Plan plan = with_final_thresholds(make_plan(unit.settings), search);
  const NoiseModel noise(plan, tracks_a_trial(search));
  const std::vector<double> limits = drift_limits(plan, max_drift_hz_per_s(search));
  Hits hits;
  const auto result = parse_message<v1::Result>(unit.records);
  for (const v1::SetiRecord& detection : final_detections(result)) {
    const auto index = static_cast<uint32_t>(hits.size());
    Hit hit = measured_hit(plan, detection, hit_of(common_fields(detection), index, unit));
    if (hit.is_spike() || hit.type == v1::Detection::PULSE) hit.leave_out_after(frame.duration_s);
    hit.time_s += frame.start_s;
    hit.drift_error_hz_per_s =
        drift_error_hz_per_s(hit, limits[plan.pairs.at(detection.pair()).length_index]);
    hit.noise_chance = noise.chance(detection, frame.searched_units);
    hits.push_back(hit);
  }
  std::vector<Hits> signals = merge_hits(std::move(hits), plan.band.sample_rate_hz);
  const TimeSpan span{frame.start_s, frame.start_s + plan.sample_count / plan.band.sample_rate_hz};
  for (Hits& signal : signals) doubt_cut_gaussians(span, signal);
  return signals;
}

SearchDepth SetiResultReader::depth(const v1::Unit& settings) const {
  const v1::NarrowbandSearch& search = settings.narrowband();
  SearchDepth depth{.max_drift_hz_per_s = max_drift_hz_per_s(search),
                    .longest_fft_length = std::bit_floor(search.fft_lengths()),
                    .thresholds = thresholds_in_use(search)};
  depth.longest_fft_s = depth.longest_fft_length / settings.band().sample_rate_hz();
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
