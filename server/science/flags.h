// What marks a signal as likely interference.

#pragma once

#include <optional>

#include "server/signal.h"

namespace chirpgrid::server {

// Says no if its drift is too vague to tell.
bool has_zero_drift(const Signal& signal);

bool is_dc_line(const Signal& signal, double receiver_center_hz);

bool is_masked(const Signal& signal, double low_hz, double high_hz);

// Whether `other`, from another recording, is the same: steady in the same place, or on the same
// track. `later_s` is from the start of the signal's recording to that of the other's, if known.
bool reappears_as(const Signal& signal, const Signal& other, std::optional<double> later_s);

// How far from the signal's frequency that of such another is looked for.
double reappearance_reach_hz(const Signal& signal);

}  // namespace chirpgrid::server
