// What marks a signal as likely interference, whatever other signals there are.

#pragma once

#include "workunits/signals/signal.h"

namespace chirpgrid {

inline constexpr double kSteadyHzPerS = 0.01;  // Receivers' oscillators wander by this much.

// Says yes if its drift is too vague to tell.
bool may_be_steady(const Signal& signal);

// Says no if its drift is too vague to tell.
bool has_zero_drift(const Signal& signal);

bool is_dc_line(const Signal& signal, double receiver_center_hz);

}  // namespace chirpgrid
