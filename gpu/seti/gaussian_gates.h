// What a GPU's kernels need to rule out Gaussians, without the float64 of their scores.

#ifdef __cplusplus
#pragma once

#include <cstdint>

#include "gpu/seti/margins.h"
#include "workunits/seti/plan/nomination.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {
#endif

enum { kChiSquareSteps = 8 };
CHIRPGRID_CONSTANT float kChiSquareStep = 0.0625F;

// A baseline's sum that comes from taking a window off the series' total is good to this share of
// the total.
CHIRPGRID_CONSTANT float kWindowError = 1e-4F;

struct GaussianGates {
  uint32_t points;
  uint32_t half_width;
  uint32_t first_position;
  uint32_t end_position;
  float weight_sum;
  float power_threshold;
  float peak_power_threshold;
  float chi_square_threshold;
  float null_chi_square_threshold;

  uint32_t seek_first_fit;
  uint32_t seek_best;  // Among the fits that are not reported.
  // No fit with less is reported or the best.
  float least_height;
  // For a chi-square from 1 + i * kChiSquareStep. Below 1 it adds nothing to the score.
  float least_null_chi_squares[kChiSquareSteps];
};

// No variance is under 1, so the null chi-square is at most R * mean of (y / baseline - 1)^2, for R
// spectra a point. This is that bound as a quadratic in the sum of the n points of the baseline: a
// position can matter only if squares * n^2 + linear * n * sum + quadratic * sum^2 >= least.
struct BaselineGate {
  float squares;
  float linear;
  float quadratic;
  float least;
};

CHIRPGRID_HOST_DEVICE inline bool gate_admits(BaselineGate gate, float n, float sum) {
  return (gate.quadratic * sum + gate.linear * n) * sum + gate.squares * n * n >= gate.least;
}

// With b the baseline and m the mean, the bound asks for rms(y - b) >= s * b, where s^2 is the
// least null chi-square over R. The screen's errors move rms(y - b) - s * b by at most slack * m +
// (1 + s) * error * b. `sum` and `squares` are of all the series' `points`.
CHIRPGRID_HOST_DEVICE inline BaselineGate baseline_gate(float s, float points, float sum,
                                                        float squares, float error) {
  const float mean = sum / points;
  const float slack = (3 + s) * error * (1 + error);
  const float least_s = fmax(s - (1 + s) * error, 0.0F);
  const float quadratic = 1 - least_s * least_s / (1 + slack);
  const BaselineGate gate = {squares / points * (1 + kSumError) + slack * mean * mean, -2 * mean,
                             quadratic,
                             -2 * kWindowError * (1 + fmax(quadratic, -quadratic)) * sum * sum};
  return gate;
}

#ifdef __cplusplus
GaussianGates make_gaussian_gates(const GaussianPlan& plan, const BestSoFar& best);

}  // namespace chirpgrid
#endif
