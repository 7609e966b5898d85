// What float64 holds a device's nominations to.

#pragma once

#include <stdexcept>

#include "workunits/seti/plan/nomination.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {

// A screening cannot have come from a sound device.
class WrongScreening : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Whether the range has this place, so that it is safe to compute there.
bool is_in_plan(const Plan& plan, PairRange range, const Nomination& nomination);

// Throws WrongScreening unless the true value lies where the nomination says.
void check_value(const Nomination& nomination, double value);

}  // namespace chirpgrid
