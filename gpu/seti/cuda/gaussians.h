#pragma once

#include "gpu/seti/cuda/batch.h"

namespace chirpgrid::cuda {

inline constexpr uint32_t kChiSquareSteps = 8;
inline constexpr float kChiSquareStep = 0.0625F;

struct GaussianJob {
  Batch batch;
  const float* powers;
  float spectrum_mean;  // The largest of this length.

  uint32_t points;
  uint32_t half_width;
  uint32_t first_position;
  uint32_t end_position;
  const float* weights;  // By distance, `points` of them.
  float weight_sum;
  float power_threshold;
  float peak_power_threshold;
  float chi_square_threshold;
  float null_chi_square_threshold;
  // The part of a score that does not depend on the fit.
  float score_offset;

  bool seek_first_fit;
  bool seek_best;  // Among the fits that are not reported.
  float best_score;
  // No fit with less is reported or the best.
  float least_height;
  // For a chi-square from 1 + i * kChiSquareStep. Below 1 it adds nothing to the score.
  float least_null_chi_squares[kChiSquareSteps];
};

// All but batch, powers, spectrum_mean and weights.
GaussianJob describe_gaussians(const GaussianPlan& plan, const BestSoFar& best);

void screen_gaussians(const GaussianJob& job, cudaStream_t stream);

}  // namespace chirpgrid::cuda
