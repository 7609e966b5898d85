#pragma once

#include "gpu/seti/cuda/batch.h"
#include "gpu/seti/gaussian_gates.h"

namespace chirpgrid::cuda {

struct GaussianJob : GaussianGates {
  Batch batch;
  const float* powers;
  float spectrum_mean;   // The largest of this length.
  const float* weights;  // By distance, `points` of them.
  float score_offset;    // The part of a score that does not depend on the fit.
  float best_score;
};

// All but batch, powers, spectrum_mean and weights.
GaussianJob describe_gaussians(const GaussianPlan& plan, const BestSoFar& best);

void screen_gaussians(const GaussianJob& job, cudaStream_t stream);

}  // namespace chirpgrid::cuda
