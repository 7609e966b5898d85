#include "workunits/seti/exact/screening_checks.h"

#include <fmt/core.h>

#include "workunits/seti/exact/pulses.h"

namespace chirpgrid {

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
