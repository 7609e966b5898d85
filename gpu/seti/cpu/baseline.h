#pragma once

#include "workunits/seti/plan/plan.h"

namespace chirpgrid::cpu {

// What one core needs for a plan's transforms and nothing else: FFTW in single precision with
// FFTW_MEASURE, a spectrum at a time into a reused buffer, and a real-to-complex transform for each
// autocorrelation. It times a few pairs of each length. Planning takes seconds, and is not counted.
double fftw_alone_seconds(const Plan& plan);

}  // namespace chirpgrid::cpu
