#include "gpu/seti/opencl/range_output.h"

#include <bit>
#include <cmath>

#include "workunits/seti/plan/statistics.h"
#include "workunits/seti/plan/trace.h"

namespace chirpgrid::opencl {
namespace {

static_assert(Nomination::Type{kWholePair} == Nomination::kWholePair &&
              Nomination::Type{kSpike} == Nomination::kSpike &&
              Nomination::Type{kAutocorrelation} == Nomination::kAutocorrelation &&
              Nomination::Type{kGaussian} == Nomination::kGaussian &&
              Nomination::Type{kPulse} == Nomination::kPulse &&
              Nomination::Type{kTriplet} == Nomination::kTriplet);

float rounded_towards(float limit, double value) {
  return std::nextafter(static_cast<float>(value), limit);
}

Interval gaussian_score(const GaussianPlan& plan, Interval chi_square, Interval null_chi_square) {
  if (!std::isfinite(chi_square.high + null_chi_square.high)) return {-INFINITY, INFINITY};
  const auto score = [&](float chi, float null_chi) {
    return gaussian_evidence(plan.series_length, chi, null_chi) - plan.threshold_evidence;
  };
  return {rounded_towards(-INFINITY, score(chi_square.high, null_chi_square.low) - 1e-9),
          rounded_towards(INFINITY, score(chi_square.low, null_chi_square.high) + 1e-9)};
}

}  // namespace

RangeOutput::RangeOutput(Queue& queue, const Plan& plan, uint32_t most_nominations)
    : queue_(queue), plan_(plan), most_nominations_(most_nominations) {
  queue_.reserve<Found>(found_, most_nominations);
}

void RangeOutput::clear_cells() { queue_.zero<float>(cell_floors_, plan_.cells.count()); }

void RangeOutput::start(std::span<const PairJob> jobs, const BestSoFar& best) {
  job_count_ = jobs.size();
  best_ = best;
  first_state_ = {rounded_towards(0, best.spike), rounded_towards(0, best.autocorrelation),
                  rounded_towards(0, best.pulse), 0, 0};
  gaussian_gates_ = make_gaussian_gates(plan_.gaussians, best);
  queue_.write(jobs_, jobs);
  queue_.write<RangeState>(state_, {&first_state_, 1});
  queue_.zero<uint32_t>(trace_sums_, jobs.size());
  queue_.zero<uint32_t>(counters_, 2 * jobs.size());
}

Batch RangeOutput::batch(const LengthPlan& length, uint32_t first_job, uint32_t jobs) const {
  return {first_job,
          jobs,
          static_cast<uint32_t>(std::countr_zero(length.fft_length)),
          static_cast<uint32_t>(std::countr_zero(plan_.sample_count)),
          most_nominations_,
          plan_.cells.times,
          plan_.cells.time_bits,
          plan_.cells.frequency_bits};
}

// With 2^16 to a step of the byte, a sum of 32 bits wraps only where the byte does.
float RangeOutput::trace_unit() const {
  return static_cast<float>(trace_steps(plan_.sample_count) * 0x1p16);
}

void RangeOutput::add_nomination(const Found& found, Screening& screening) const {
  Nomination nomination{static_cast<Nomination::Type>(found.type),
                        found.may_be_reported != 0,
                        found.pair,
                        found.bin,
                        found.position,
                        {found.base_folds, found.steps},
                        found.value.low,
                        found.value.high};
  if (nomination.type == Nomination::kGaussian && !nomination.is_whole_series()) {
    const Interval score = gaussian_score(plan_.gaussians, found.value, found.null_chi_square);
    if (!nomination.may_be_reported && score.high < best_.gaussian) return;
    nomination.low = score.low;
    nomination.high = score.high;
  }
  screening.nominations.push_back(nomination);
}

Screening RangeOutput::fetch() {
  Screening screening;
  const double unit = trace_unit();
  for (const int32_t sum : queue_.read<int32_t>(trace_sums_, job_count_)) {
    screening.trace.push_back(trace_byte(sum / unit, plan_.sample_count));
  }
  const RangeState state = queue_.read<RangeState>(state_, 1).front();
  screening.buffer_full = state.lost_work != 0 || state.found_count > most_nominations_;
  if (screening.buffer_full) return screening;
  for (const Found& found : queue_.read<Found>(found_, state.found_count)) {
    add_nomination(found, screening);
  }
  return screening;
}

}  // namespace chirpgrid::opencl
