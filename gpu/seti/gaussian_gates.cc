#include "gpu/seti/gaussian_gates.h"

#include "workunits/seti/plan/statistics.h"

namespace chirpgrid {
namespace {

// The least null chi-square with which a fit reaches `score` or the threshold, rounded down.
double null_chi_square_for(const GaussianPlan& plan, double chi_square, double score) {
  double too_low = 0;
  double enough = plan.null_chi_square_threshold;
  for (int step = 0; step < 12; ++step) {
    const double middle = (too_low + enough) / 2;
    const bool reaches =
        gaussian_evidence(plan.series_length, chi_square, middle) - plan.threshold_evidence >=
        score;
    (reaches ? enough : too_low) = middle;
  }
  return too_low;
}

}  // namespace

GaussianGates make_gaussian_gates(const GaussianPlan& plan, const BestSoFar& best) {
  GaussianGates gates{};
  if (plan.series_length == 0) return gates;
  gates.points = plan.series_length;
  gates.half_width = plan.half_width;
  gates.first_position = plan.first_position;
  gates.end_position = plan.end_position;
  gates.weight_sum = static_cast<float>(plan.weight_sum);
  gates.power_threshold = static_cast<float>(plan.power_threshold);
  gates.peak_power_threshold = static_cast<float>(plan.peak_power_threshold);
  gates.chi_square_threshold = static_cast<float>(plan.chi_square_threshold);
  gates.null_chi_square_threshold = static_cast<float>(plan.null_chi_square_threshold);
  gates.seek_first_fit = !best.gaussian_fitted;
  gates.seek_best = !best.gaussian_reported;
  gates.least_height = gates.peak_power_threshold / (best.gaussian_reported ? 1 : 3);
  for (uint32_t step = 0; step < kChiSquareSteps; ++step) {
    gates.least_null_chi_squares[step] = static_cast<float>(
        best.gaussian_reported
            ? plan.null_chi_square_threshold
            : null_chi_square_for(plan, 1 + step * kChiSquareStep, best.gaussian));
  }
  return gates;
}

}  // namespace chirpgrid
