#include "workunits/seti/plan/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>

#include "common/assert.h"
#include "workunits/input_error.h"
#include "workunits/seti/plan/beam.h"
#include "workunits/seti/plan/folds.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/plan/statistics.h"

namespace chirpgrid {
namespace {

constexpr double kSliceOperations = 2e10;

// The chirp rates of one FFT length.
struct RateGrid {
  double step_hz_per_s = 0;
  double limit_hz_per_s = 0;
};

std::optional<double> chirp_limit_hz_per_s(const v1::NarrowbandSearch& search,
                                           uint32_t fft_length) {
  std::optional<double> limit;
  for (const v1::ChirpRange& range : search.chirp_ranges()) {
    if ((range.fft_lengths() & fft_length) != 0) {
      limit = std::max(limit.value_or(0), range.limit_hz_per_s());
    }
  }
  return limit;
}

// Credit is paid on these counts, so they describe the search as defined and not any engine.
void count_operations(const Plan& plan, LengthPlan& length) {
  const double samples = plan.sample_count;
  const double stages = std::log2(length.fft_length);
  const double chunked = 1.0 * length.fft_length * length.chunks.count * length.chunks.length;
  constexpr double kDechirpAndPower = 10;
  length.operations = samples * (kDechirpAndPower + 5 * stages);
  if (length.autocorrelations) length.operations += 2.5 * samples * stages;
  if (length.gaussians) {
    // The more spectra make one point, the fewer series pass the power threshold and are fitted.
    const double spectra_per_point = 1.0 * length.spectra / plan.gaussians.series_length;
    length.operations += samples * (1 + 30 / (spectra_per_point * spectra_per_point));
  }
  if (length.triplets) length.operations += 2 * chunked;
  if (length.pulses) {
    length.pulse_operations = kPulseOperationsPerLengthSquared * length.chunks.length * chunked;
  }
}

void check_pair_count(const std::vector<RateGrid>& grids, double chirp_step_hz_per_s) {
  if (grids.empty()) {
    throw InputError("no chirp range (fft_len_flags) has any of the unit's FFT lengths");
  }
  double pairs = 0;
  for (const RateGrid& grid : grids) {
    pairs += 2 * std::floor(grid.limit_hz_per_s / grid.step_hz_per_s) + 1;
    if (!(grid.limit_hz_per_s / chirp_step_hz_per_s < 1e9)) {
      throw InputError("the chirp limit (chirp_limit) is more than a billion chirp steps");
    }
  }
  if (!(pairs <= kMaxPairs)) {
    throw InputError(
        fmt::format("chirp_limit and chirp_resolution give {:.0f} pairs of rate and FFT length; "
                    "the limit is {}",
                    pairs, kMaxPairs));
  }
}

std::vector<Pair> list_pairs(const Plan& plan, const std::vector<RateGrid>& grids, bool drifting) {
  std::vector<Pair> rising;  // Rates from 0 up, and lengths rising within each.
  for (size_t index = 0; index < grids.size(); ++index) {
    const auto earlier = std::ssize(rising);
    // The rate is a running sum, and is tested before it is rounded, as in SETI@home.
    double rate = 0;
    for (uint32_t m = 0; rate <= grids[index].limit_hz_per_s; ++m) {
      rising.push_back({static_cast<int32_t>(round_half_up(rate / plan.chirp_step_hz_per_s)),
                        static_cast<uint8_t>(index),
                        plan.lengths[index].pulses && (!drifting || m % 2 == 0)});
      rate += grids[index].step_hz_per_s;
    }
    std::ranges::inplace_merge(rising, rising.begin() + earlier, {}, &Pair::chirp_steps);
  }

  std::vector<Pair> pairs;
  pairs.reserve(2 * rising.size());
  for (auto first = rising.begin(); first != rising.end();) {
    const int32_t steps = first->chirp_steps;
    const auto end = std::find_if(first, rising.end(),
                                  [&](const Pair& pair) { return pair.chirp_steps != steps; });
    pairs.insert(pairs.end(), first, end);
    for (; first != end; ++first) {
      if (steps > 0) pairs.push_back({-steps, first->length_index, first->pulses});
    }
  }
  return pairs;
}

// A slice never parts a rate from its negative, since engines share work between the two.
std::vector<uint32_t> cut_slices(const Plan& plan) {
  std::vector<uint32_t> ends;
  double operations = kSliceOperations;
  for (uint32_t pair = 1; pair < plan.pair_count(); ++pair) {
    operations += plan.operations(pair - 1);
    if (operations >= kSliceOperations &&
        std::abs(plan.pairs[pair].chirp_steps) != std::abs(plan.pairs[pair - 1].chirp_steps)) {
      ends.push_back(pair);
      operations = 0;
    }
  }
  ends.push_back(plan.pair_count());
  return ends;
}

Plan copy_settings(const v1::Unit& unit) {
  const v1::NarrowbandSearch& search = unit.narrowband();
  Plan plan;
  plan.sample_count = unit.samples().count();
  plan.band = {unit.band().sample_rate_hz(), unit.band().base_frequency_hz(),
               unit.band().center_frequency_hz(), unit.band().edge_divisor()};
  plan.max_signals = search.max_signals();
  plan.mean_sample_power = 2.0 / search.smoothing_block_length();
  plan.spikes = {search.spikes().threshold(), search.spikes().per_spectrum()};
  plan.autocorrelations = {search.autocorrelations().threshold(),
                           search.autocorrelations().per_spectrum()};
  plan.triplet_threshold = search.triplets().threshold();
  plan.pulses = {search.pulses().threshold(), search.pulses().best_score_threshold(),
                 search.pulses().max_profile_length()};
  return plan;
}

void plan_strongest_rule(const v1::StrongestRule& rule, Plan& plan) {
  plan.rule = kStrongestRule;
  const uint32_t cell_samples =
      std::max(plan.lengths.back().fft_length, plan.sample_count / kMaxCellsInTime);
  plan.cells = {plan.sample_count / cell_samples,
                static_cast<uint32_t>(std::countr_zero(cell_samples)),
                static_cast<uint32_t>(std::countr_zero(rule.cells_across_band()))};
  if (plan.most_detections() > kMaxSignals) {
    throw InputError(fmt::format("max_signals allows {} detections in all; the limit is {}",
                                 plan.most_detections(), kMaxSignals));
  }
}

}  // namespace

uint64_t Plan::chirp_fixed_point(uint32_t pair) const {
  const double turns = chirp_turns_per_sample_squared(pair);
  const double magnitude = std::fabs(turns);
  const auto fraction =
      static_cast<uint64_t>(std::round((magnitude - std::floor(magnitude)) * 0x1p64));
  return turns < 0 ? 0 - fraction : fraction;
}

// A row of autocorrelations has one cell.
uint32_t Plan::most_detections() const {
  return rule.uses_cells ? cells.times * (4 * max_signals + 1) : max_signals;
}

double Plan::sure_score(Nomination::Type type) const {
  switch (type) {
    case Nomination::kSpike:
      return spikes.threshold;
    case Nomination::kAutocorrelation:
      return autocorrelations.threshold;
    case Nomination::kTriplet:
      return 0;
    case Nomination::kPulse:
      return 1;
    default:
      return std::numeric_limits<double>::infinity();
  }
}

Spot Plan::spot_of(Nomination::Type type, uint32_t pair, uint32_t bin, uint32_t position) const {
  const LengthPlan& length = length_of(pair);
  uint32_t first = position;
  uint32_t spectra = 1;
  if (type == Nomination::kGaussian) {
    spectra = length.spectra / gaussians.series_length;
    first = position * spectra;
  } else if (type == Nomination::kTriplet || type == Nomination::kPulse) {
    spectra = length.chunks.length;
    first = length.chunks.start(position);
  }
  return spot_of_spectra(chirp_fixed_point(pair), length.fft_length, bin, first, spectra);
}

double Plan::chirp_turns_per_sample_squared(uint32_t pair) const {
  return 0.5 * as_float32(chirp_rate_hz_per_s(pair)) / (band.sample_rate_hz * band.sample_rate_hz);
}

double Plan::operations(PairRange range) const {
  double sum = 0;
  for (uint32_t pair = range.first; pair < range.end; ++pair) sum += operations(pair);
  return sum;
}

Plan make_plan(const v1::Unit& unit) {
  check_settings(unit);
  const Beam beam(unit);
  Plan plan = copy_settings(unit);
  plan.gaussians = beam.plan_gaussians();

  plan.chirp_step_hz_per_s = std::numeric_limits<double>::infinity();
  std::vector<RateGrid> grids;
  for (uint32_t fft_length = kMinFftLength; fft_length <= plan.sample_count; fft_length *= 2) {
    if ((unit.narrowband().fft_lengths() & fft_length) == 0) continue;
    const double step_hz_per_s = beam.chirp_step_hz_per_s(fft_length);
    plan.chirp_step_hz_per_s = std::min(plan.chirp_step_hz_per_s, step_hz_per_s);
    if (const auto limit = chirp_limit_hz_per_s(unit.narrowband(), fft_length)) {
      grids.push_back({step_hz_per_s, *limit});
      plan.lengths.push_back(beam.plan_length(fft_length));
      count_operations(plan, plan.lengths.back());
    }
  }
  check_pair_count(grids, plan.chirp_step_hz_per_s);
  if (unit.narrowband().has_strongest()) plan_strongest_rule(unit.narrowband().strongest(), plan);

  plan.pairs = list_pairs(plan, grids, beam.drifting());
  if (plan.total_operations() > kMaxOperations) {
    throw InputError(fmt::format("the search would take {:.2g} operations; the limit is {:.2g}",
                                 plan.total_operations(), kMaxOperations));
  }
  plan.slice_ends = cut_slices(plan);
  CHIRPGRID_ASSERT(!plan.pairs.empty());
  return plan;
}

}  // namespace chirpgrid
