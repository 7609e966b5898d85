#include "workunits/seti/exact/gaussians.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "workunits/seti/plan/statistics.h"

namespace chirpgrid {

bool is_reported(const GaussianPlan& plan, const GaussianFit& fit) {
  return fit.chi_square <= plan.chi_square_threshold &&
         fit.height >= plan.peak_power_threshold * fit.baseline &&
         fit.null_chi_square >= plan.null_chi_square_threshold;
}

GaussianSeries::GaussianSeries(const Plan& plan, uint32_t pair, uint32_t bin,
                               const std::vector<double>& series)
    : plan_(plan), shape_(plan_.gaussians), pair_(pair), bin_(bin), points_(shape_.series_length) {
  const double total = std::reduce(series.begin(), series.end());
  if (total <= plan_.silent_power(pair_) * static_cast<double>(series.size())) return;
  const size_t run = series.size() / points_.size();
  for (size_t i = 0; i < points_.size(); ++i) {
    const double* first = &series[i * run];
    points_[i] = std::reduce(first, first + run) * shape_.series_length / total;
  }
  max_point_ = std::ranges::max(points_);
}

double GaussianSeries::weight(uint32_t point, uint32_t position) const {
  return shape_.weights[point > position ? point - position : position - point];
}

std::optional<GaussianFit> GaussianSeries::estimate_at(uint32_t position) const {
  double outer_sum = 0;
  uint32_t outer_count = 0;
  double weighted_sum = 0;
  for (uint32_t i = 0; i < points_.size(); ++i) {
    const uint32_t distance = i > position ? i - position : position - i;
    if (distance <= shape_.half_width) weighted_sum += points_[i] * shape_.weights[distance];
    if (distance > 2 * shape_.half_width) {
      outer_sum += points_[i];
      ++outer_count;
    }
  }
  if (outer_sum == 0) return std::nullopt;
  const double baseline = outer_sum / outer_count;
  // Least squares would divide by the sum of squared weights; SETI@home does not.
  return GaussianFit{.position = position,
                     .height = weighted_sum / shape_.weight_sum - baseline,
                     .baseline = baseline};
}

GaussianFit GaussianSeries::complete(GaussianFit fit) const {
  const double baseline32 = as_float32(fit.baseline);
  for (uint32_t i = 0; i < points_.size(); ++i) {
    const double model = fit.height * weight(i, fit.position);
    // The root magnifies SETI@home's rounding here enough to show in its results.
    const double rounded_excess = as_float32(as_float32(baseline32 + model) / baseline32) - 1;
    const double variance = 1 + 2 * std::sqrt(std::max(rounded_excess, 0.0));
    const double excess = points_[i] / fit.baseline - 1;
    const double residual = excess - model / fit.baseline;
    fit.chi_square += residual * residual / variance;
    fit.null_chi_square += excess * excess / variance;
  }
  const double points = shape_.series_length;
  const double scale = plan_.length_of(pair_).spectra / (points * points);
  fit.chi_square *= scale;
  fit.null_chi_square *= scale;
  fit.score =
      gaussian_evidence(points, fit.chi_square, fit.null_chi_square) - shape_.threshold_evidence;
  return fit;
}

std::optional<GaussianFit> GaussianSeries::fit_at(uint32_t position) const {
  const std::optional<GaussianFit> estimate = estimate_at(position);
  if (!estimate) return std::nullopt;
  return complete(*estimate);
}

uint32_t GaussianSeries::likeliest_position() const {
  const auto width = static_cast<int>(shape_.half_width);
  int likeliest_end = 0;
  double largest_sum = 0;
  for (int end = 0; end < std::ssize(points_); ++end) {
    const double sum = std::accumulate(points_.begin() + std::max(end - width + 1, 0),
                                       points_.begin() + end + 1, 0.0);
    if (sum > largest_sum) {
      largest_sum = sum;
      likeliest_end = end;
    }
  }
  return std::clamp(likeliest_end - width / 2, static_cast<int>(shape_.first_position),
                    static_cast<int>(shape_.end_position) - 1);
}

std::vector<GaussianFit> GaussianSeries::fits(bool unit_has_a_fit) const {
  if (max_point_ <= shape_.power_threshold || shape_.first_position == shape_.end_position) {
    return {};
  }
  if (unit_has_a_fit) {
    const std::optional<GaussianFit> likeliest = estimate_at(likeliest_position());
    if (likeliest && likeliest->height < likeliest->baseline * shape_.peak_power_threshold / 6) {
      return {};
    }
  }
  std::vector<GaussianFit> fits;
  for (uint32_t position = shape_.first_position; position < shape_.end_position; ++position) {
    const double least_height =
        unit_has_a_fit || !fits.empty() ? shape_.peak_power_threshold / 3 : 0;
    const std::optional<GaussianFit> estimate = estimate_at(position);
    if (estimate && estimate->height >= estimate->baseline * least_height) {
      fits.push_back(complete(*estimate));
    }
  }
  return fits;
}

v1::SetiRecord GaussianSeries::detection(const GaussianFit& fit) const {
  const double duration_s = as_float32(plan_.sample_count / plan_.band.sample_rate_hz);
  v1::SetiRecord detection =
      locate_detection(plan_, v1::Detection::GAUSSIAN, {pair_, bin_, fit.position},
                       (fit.position + 0.5) * duration_s / shape_.series_length);
  detection.set_peak_power(fit.height);
  detection.set_mean_power(fit.baseline);
  detection.set_score(fit.score);
  detection.set_sigma(shape_.sigma);
  detection.set_chi_square(fit.chi_square);
  detection.set_null_chi_square(fit.null_chi_square);
  detection.set_max_power(max_point_);
  for (const double point : points_) {
    const auto level = static_cast<uint8_t>(std::ceil(255 * point / max_point_ - 0.5));
    detection.mutable_profile()->push_back(static_cast<char>(level));
  }
  return detection;
}

}  // namespace chirpgrid
