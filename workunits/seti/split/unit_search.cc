#include "workunits/seti/split/unit_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <string_view>
#include <vector>

#include "workunits/input_error.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/plan/plan.h"
#include "workunits/seti/split/thresholds.h"

namespace chirpgrid {
namespace {

// Written so that a NaN fails.
void require_setting(std::string_view name, std::optional<double> value, double least, double most,
                     std::string_view unit = "") {
  if (!value || (*value >= least && *value <= most)) return;
  throw InputError(
      fmt::format("{} is {:g}{}, but must be from {:g} to {:g}", name, *value, unit, least, most));
}

// Only the ratios of angles to this matter.
constexpr double kBeamWidthDegrees = 0.01;
// Of one type, in one cell of time. Cleaning leaves only weak signals, and so many of those would
// be one in every 30 Hz. It is the most that a unit of any shape allows.
constexpr uint32_t kMostSignalsInRow = (kMaxSignals / kMaxCellsInTime - 1) / 4;
constexpr double kUnreachablePulseThreshold = 1e6;
constexpr double kUnreachableTripletThreshold = 1e9;

void set_lengths(const SearchSettings& settings, const UnitShape& shape,
                 v1::NarrowbandSearch& search) {
  uint32_t longest = shape.longest_fft;
  if (!settings.spikes && !settings.autocorrelations) {
    longest = std::min(longest, shape.samples / 64);
  }
  search.set_fft_lengths(2 * longest - kMinFftLength);
  search.set_autocorrelation_fft_length(longest);
  for (uint32_t length = longest; length >= kMinFftLength; length /= 2) {
    const double limit_hz_per_s = shape.max_sweep_hz * shape.rate_hz / length;
    v1::ChirpRange& range = *search.add_chirp_ranges();
    range.set_limit_hz_per_s(std::min(limit_hz_per_s, settings.max_drift_hz_per_s));
    range.set_fft_lengths(2 * length - kMinFftLength);
    if (limit_hz_per_s >= settings.max_drift_hz_per_s) break;
  }
  // A step of half a bin moves every spectrum's middle by an odd number of quarter bins, so some
  // rate nearly centres any tone. Short FFTs are cheap, and their steps would be coarse in Hz/s.
  search.set_chirp_resolution_bins(longest / shape.rate_hz < 2 ? 0.25 : 0.5);

  const auto two_hz_cells =
      static_cast<uint32_t>(std::clamp<double>(shape.rate_hz / 2, 2, kMaxCellsAcrossBand));
  search.mutable_strongest()->set_cells_across_band(
      std::min(std::bit_floor(two_hz_cells), longest / 4));
  search.set_max_signals(kMostSignalsInRow);
}

void set_beam(const SearchSettings& settings, const UnitShape& shape,
              v1::NarrowbandSearch& search) {
  const double duration_s = shape.samples / shape.rate_hz;
  const double beams = settings.beam_crossing_s ? duration_s / *settings.beam_crossing_s : 0;
  search.set_beam_width_degrees(kBeamWidthDegrees);
  search.set_angle_range_degrees(beams * kBeamWidthDegrees);
  // This spaces the drifts of a tracking unit so that a train of pulses keeps to one bin.
  search.set_min_slew_degrees_per_s(kBeamWidthDegrees / duration_s);
  search.set_chunk_beams(1);
  search.set_chunk_overlap_beams(0.5);

  // A fit needs a baseline on both sides of the beam, and a few points within it.
  v1::GaussianSettings& gaussians = *search.mutable_gaussians();
  gaussians.set_series_length(beams <= 16 ? 64 : beams <= 32 ? 128 : kMaxGaussianSeriesLength);
  search.set_max_slew_degrees_per_s(settings.gaussians && beams >= 2 && beams <= 128 ? 1e4 : 0);
  gaussians.set_edge_sigmas(1);
  gaussians.set_power_threshold(3);
  gaussians.set_peak_power_threshold(kLeastGaussianThreshold);
  gaussians.set_chi_square_threshold(2.2);
  gaussians.set_null_chi_square_threshold(2.1);
}

// With the least thresholds, at which each search runs at every FFT length that it ever could.
void set_searches(const SearchSettings& settings, const UnitShape& shape,
                  v1::NarrowbandSearch& search) {
  search.mutable_spikes()->set_threshold(kLeastSpikeThreshold);
  search.mutable_spikes()->set_per_spectrum(settings.spikes ? 1 : 0);
  search.mutable_autocorrelations()->set_threshold(kLeastAutocorrelationThreshold);
  search.mutable_autocorrelations()->set_per_spectrum(settings.autocorrelations ? 1 : 0);

  v1::TripletSettings& triplets = *search.mutable_triplets();
  triplets.set_threshold(settings.triplets ? kLeastTripletThreshold : kUnreachableTripletThreshold);
  triplets.set_min_chunk_length(16);
  triplets.set_max_chunk_length(131072);

  v1::PulseSettings& pulses = *search.mutable_pulses();
  pulses.set_threshold(settings.pulses ? kLeastPulseThreshold : kUnreachablePulseThreshold);
  pulses.set_best_score_threshold(0.5);
  pulses.set_min_chunk_length(16);
  pulses.set_max_chunk_length(40960);
  pulses.set_max_fft_length(settings.pulses || settings.triplets ? shape.samples / 128 : 0);
  pulses.set_max_profile_length(256);
}

// Where bands overlap, they hold the same noise and give the same false alarms.
double independent_units(const StreamLayout& layout) {
  return static_cast<double>(layout.slots) * (layout.selected.high_hz - layout.selected.low_hz) /
         layout.band_rate_hz();
}

}  // namespace

void check_search_settings(const SearchSettings& settings) {
  require_setting("the maximum drift", settings.max_drift_hz_per_s, 0, kMaxDriftHzPerS, " Hz/s");
  require_setting("the number of false alarms", settings.false_alarms, 1e-9, 1e6);
  require_setting("the spike threshold", settings.spike_threshold, kLeastSpikeThreshold, 1e5);
  require_setting("the pulse threshold", settings.pulse_threshold, kLeastPulseThreshold, 1e3);
  require_setting("the triplet threshold", settings.triplet_threshold, kLeastTripletThreshold, 1e3);
  require_setting("the Gaussian threshold", settings.gaussian_threshold, kLeastGaussianThreshold,
                  1e3);
  require_setting("the autocorrelation threshold", settings.autocorrelation_threshold,
                  kLeastAutocorrelationThreshold, 1e5);
  require_setting("the beam crossing time", settings.beam_crossing_s, 0.1, 1e6, " s");
  require_setting("the longest FFT", settings.longest_fft_s, 0.01, 30, " s");
  if (!settings.spikes && !settings.pulses && !settings.triplets && !settings.autocorrelations &&
      !(settings.gaussians && settings.beam_crossing_s)) {
    throw InputError(settings.gaussians ? "Gaussians can only be sought with a beam crossing time"
                                        : "every search is switched off");
  }
}

v1::Unit make_unit_settings(const SearchSettings& settings, const UnitShape& shape,
                            double false_alarms) {
  v1::Unit unit = make_blank_unit(shape, 0);
  v1::NarrowbandSearch& search = *unit.mutable_narrowband();
  search.set_version(kStrongestSearchVersion);
  // The split has flattened the noise, so smoothing is left one gain for all. It takes carriers for
  // noise, and would colour the real noise wherever one moves or pauses.
  search.set_smoothing_block_length(shape.samples);
  search.set_smoothing_window_length(shape.samples);
  set_lengths(settings, shape, search);
  set_beam(settings, shape, search);
  set_searches(settings, shape, search);
  set_thresholds(settings, false_alarms, unit);
  return unit;
}

std::map<v1::Detection::Type, double> thresholds_in_use(const v1::NarrowbandSearch& search) {
  std::map<v1::Detection::Type, double> used;
  const auto note = [&](v1::Detection::Type type, double threshold, bool is_on) {
    if (is_on) used[type] = threshold;
  };
  const bool has_leads = search.has_follow_up();
  const v1::FollowUp& last = search.follow_up();
  note(v1::Detection::SPIKE, has_leads ? last.spike_threshold() : search.spikes().threshold(),
       search.spikes().per_spectrum() > 0);
  note(v1::Detection::AUTOCORRELATION, search.autocorrelations().threshold(),
       search.autocorrelations().per_spectrum() > 0);
  note(v1::Detection::GAUSSIAN, search.gaussians().peak_power_threshold(),
       search.max_slew_degrees_per_s() > 0);
  note(v1::Detection::PULSE, has_leads ? last.pulse_threshold() : search.pulses().threshold(),
       search.pulses().threshold() < kUnreachablePulseThreshold);
  note(v1::Detection::TRIPLET, has_leads ? last.triplet_threshold() : search.triplets().threshold(),
       search.triplets().threshold() < kUnreachableTripletThreshold);
  return used;
}

RecordingLayout lay_out(std::span<const Stream> streams, const SearchSettings& settings,
                        FrequencyRange range, double false_alarm_share) {
  check_search_settings(settings);
  RecordingLayout recording = lay_out_units(streams, settings, range);
  double units_of_noise = 0;
  for (const StreamLayout& layout : recording.streams) units_of_noise += independent_units(layout);
  std::map<UnitShape, std::pair<v1::Unit, double>> by_shape;  // Thresholds are slow to find.
  for (StreamLayout& layout : recording.streams) {
    if (layout.units() == 0) continue;
    const auto [known, is_new] = by_shape.try_emplace(layout.shape);
    auto& [unit, operations] = known->second;
    if (is_new) {
      unit = make_unit_settings(settings, layout.shape,
                                false_alarm_share * settings.false_alarms / units_of_noise);
      operations = make_plan(unit).total_operations();
    }
    layout.unit = unit;
    recording.operations += operations * static_cast<double>(layout.units());
    const v1::NarrowbandSearch& search = layout.unit.narrowband();
    layout.cleaning.longest_fft = std::bit_floor(search.fft_lengths());
    layout.cleaning.pulses = settings.pulses;
    layout.cleaning.triplets = settings.triplets;
    if (search.max_slew_degrees_per_s() > 0)
      layout.cleaning.beam_crossing_s = settings.beam_crossing_s;
  }
  return recording;
}

}  // namespace chirpgrid
