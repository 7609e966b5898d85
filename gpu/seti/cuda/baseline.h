#pragma once

#include <cuda_runtime_api.h>

#include "workunits/seti/plan/plan.h"

namespace chirpgrid::cuda {

// "cuFFT alone": the time that cuFFT needs for the plan's transforms and nothing else, each length
// at its best batch size. `samples` is on the card, and is used as input.
double measure_cufft_seconds(const Plan& plan, const float2* samples, cudaStream_t stream);

}  // namespace chirpgrid::cuda
