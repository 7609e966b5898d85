#include "workunits/seti/exact/detection.h"

#include <fmt/core.h>

#include <cmath>
#include <tuple>

#include "common/assert.h"

namespace chirpgrid {
namespace {

double bin_frequency_hz(const BandPlan& band, uint32_t fft_length, uint32_t bin) {
  const bool above_base = bin < fft_length - fft_length / (2 * band.edge_divisor);
  const double offset_bins = above_base ? bin : 1.0 * bin - fft_length;
  return band.base_frequency_hz + band.sample_rate_hz * offset_bins / fft_length;
}

double wrap_into_band(const BandPlan& band, double frequency_hz) {
  const double lowest_hz = band.base_frequency_hz - band.sample_rate_hz / (2 * band.edge_divisor);
  const double bands_above = (frequency_hz - lowest_hz) / band.sample_rate_hz;
  if (bands_above >= 0 && bands_above <= 1) return frequency_hz;
  return frequency_hz - std::floor(bands_above) * band.sample_rate_hz;
}

std::tuple<double, double, double> order_in_piece(const v1::SetiRecord& d) {
  switch (d.type()) {
    case v1::Detection::TRIPLET:
      return {d.triplet().first(), d.triplet().last(), d.triplet().middle()};
    case v1::Detection::PULSE:
      return {d.fold().base_folds(), -1.0 * d.fold().period_steps(), d.fold().level()};
    case v1::Detection::GAUSSIAN:
      return {d.position(), 0, 0};
    default:
      return {-d.peak_power(), d.bin(), 0};
  }
}

}  // namespace

Nomination nomination_at(const v1::SetiRecord& record) {
  return {record.type(),     true,
          record.pair(),     record.bin(),
          record.position(), {record.fold().base_folds(), record.fold().period_steps()}};
}

uint32_t cell_of(const Plan& plan, const v1::SetiRecord& record) {
  CHIRPGRID_ASSERT(plan.rule.uses_cells);
  return plan.cell_of(nomination_at(record));
}

v1::SetiRecord locate_detection(const Plan& plan, v1::Detection::Type type, Place place,
                                double time_s) {
  const uint32_t fft_length = plan.length_of(place.pair).fft_length;
  const double rate_hz_per_s = plan.chirp_rate_hz_per_s(place.pair);
  const double frequency_hz = type == v1::Detection::AUTOCORRELATION
                                  ? plan.band.center_frequency_hz
                                  : bin_frequency_hz(plan.band, fft_length, place.bin);
  v1::SetiRecord detection;
  detection.set_type(type);
  detection.set_pair(place.pair);
  detection.set_bin(place.bin);
  detection.set_position(place.position);
  detection.set_fft_length(fft_length);
  detection.set_chirp_rate_hz_per_s(rate_hz_per_s);
  detection.set_time_s(time_s);
  detection.set_start_frequency_hz(frequency_hz);
  detection.set_detection_frequency_hz(
      wrap_into_band(plan.band, frequency_hz + rate_hz_per_s * time_s));
  return detection;
}

double spectrum_time_s(const Plan& plan, uint32_t pair, double spectrum) {
  return (spectrum + 0.5) * plan.length_of(pair).fft_length / plan.band.sample_rate_hz;
}

// A pair is searched spectrum by spectrum, then for Gaussians, then chunk by chunk of each bin.
std::tuple<uint32_t, int, uint32_t, uint32_t, bool> piece_key(const Nomination& place) {
  switch (place.type) {
    case v1::Detection::SPIKE:
    case v1::Detection::AUTOCORRELATION:
      return {place.pair, 1, 0, place.position, place.type == v1::Detection::AUTOCORRELATION};
    case v1::Detection::GAUSSIAN:
      return {place.pair, 2, place.bin, 0, false};
    case v1::Detection::TRIPLET:
    case v1::Detection::PULSE:
      return {place.pair, 3, place.bin, place.position, place.type == v1::Detection::PULSE};
    default:
      return {place.pair, 0, 0, 0, false};
  }
}

bool found_before(const v1::SetiRecord& a, const v1::SetiRecord& b) {
  return std::pair(piece_key(nomination_at(a)), order_in_piece(a)) <
         std::pair(piece_key(nomination_at(b)), order_in_piece(b));
}

bool is_searched(const Plan& plan, v1::Detection::Type type, Place place) {
  if (place.pair >= plan.pair_count()) return false;
  const LengthPlan& length = plan.length_of(place.pair);
  if (place.bin == 0 || place.bin >= length.fft_length) return false;
  switch (type) {
    case v1::Detection::SPIKE:
      return length.spikes && place.position < length.spectra;
    case v1::Detection::AUTOCORRELATION:
      return length.autocorrelations && place.position < length.spectra &&
             place.bin < length.fft_length / 2;
    case v1::Detection::GAUSSIAN:
      return length.gaussians && place.position >= plan.gaussians.first_position &&
             place.position < plan.gaussians.end_position;
    case v1::Detection::TRIPLET:
      return length.triplets && place.position < length.chunks.count;
    case v1::Detection::PULSE:
      return plan.pairs[place.pair].pulses && place.position < length.chunks.count;
    default:
      return false;
  }
}

bool is_in_plan(const Plan& plan, PairRange range, const Nomination& nomination) {
  if (nomination.pair < range.first || nomination.pair >= range.end) return false;
  const LengthPlan& length = plan.length_of(nomination.pair);
  if (nomination.type == Nomination::kWholePair) return true;
  if (nomination.is_whole_series()) {
    return length.gaussians && nomination.bin > 0 && nomination.bin < length.fft_length;
  }
  return is_searched(plan, nomination.type,
                     {nomination.pair, nomination.bin, nomination.position}) &&
         nomination.low <= nomination.high &&
         (nomination.type != Nomination::kPulse ||
          is_trial_period(length.chunks.length, nomination.period));
}

void check_value(const Nomination& nomination, double value) {
  if (value >= nomination.low && value <= nomination.high) return;
  throw WrongScreening(fmt::format(
      "the device put a {} at pair {}, bin {}, position {} between {} and {}, but it is {}",
      v1::Detection::Type_Name(nomination.type), nomination.pair, nomination.bin,
      nomination.position, nomination.low, nomination.high, value));
}

}  // namespace chirpgrid
