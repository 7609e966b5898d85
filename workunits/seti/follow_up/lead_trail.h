// Follows one lead: over the fine tracks round its own, and on to the FFT lengths beside its own
// for as long as it stays strong there. Only its cell's best lead is reported, and on a better
// track another length often suits the signal more.

#pragma once

#include <optional>

#include "workunits/seti/exact/prepared_unit.h"
#include "workunits/seti/exact/pulses.h"

namespace chirpgrid {

// The best detection that passes `final_plan`'s thresholds. Its pair and bin are only the nearest
// to its track.
std::optional<v1::SetiRecord> follow_lead(const PreparedUnit& unit, const Plan& final_plan,
                                          const v1::SetiRecord& lead, PulseFolder& folder);

}  // namespace chirpgrid
