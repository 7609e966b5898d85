#include "workunits/seti/exact/screening_checks.h"

#include <fmt/core.h>

#include "workunits/seti/exact/pulses.h"

namespace chirpgrid {

bool is_in_plan(const Plan& plan, PairRange range, const Nomination& nomination) {
  if (nomination.pair < range.first || nomination.pair >= range.end) return false;
  const LengthPlan& length = plan.length_of(nomination.pair);
  if (nomination.kind == Nomination::Kind::kWholePair) return true;
  if (nomination.kind == Nomination::Kind::kFirstGaussian) {
    return length.gaussians && nomination.bin > 0 && nomination.bin < length.fft_length;
  }
  return is_searched(plan, type_of(nomination.kind),
                     {nomination.pair, nomination.bin, nomination.position}) &&
         nomination.low <= nomination.high &&
         (nomination.kind != Nomination::Kind::kPulse ||
          is_trial_period(length.chunks.length, nomination.period));
}

void check_value(const Nomination& nomination, double value) {
  if (value >= nomination.low && value <= nomination.high) return;
  throw WrongScreening(fmt::format(
      "the device put a {} at pair {}, bin {}, position {} between {} and {}, but it is {}",
      v1::Detection::Type_Name(type_of(nomination.kind)), nomination.pair, nomination.bin,
      nomination.position, nomination.low, nomination.high, value));
}

}  // namespace chirpgrid
