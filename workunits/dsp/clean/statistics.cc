#include "workunits/dsp/clean/statistics.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "workunits/dsp/clean/vectors.h"
#include "workunits/dsp/fft.h"

namespace chirpgrid::clean {
namespace {

constexpr size_t kMostCountedValues = 64;

// For few values, counting how many lie under each costs less than any sorting.
CHIRPGRID_WIDE_VECTORS float median_by_counting(std::span<const float> values) {
  std::array<float, kMostCountedValues + kLanes> padded;
  for (size_t i = 0; i < values.size(); ++i) padded[i] = values[i];
  *as_vectors(&padded[values.size()]) = Floats{} + INFINITY;
  const auto count = static_cast<int>(values.size());
  Floats lower = Floats{} - INFINITY;
  Floats upper = lower;
  for (int first = 0; first < count; first += kLanes) {
    const Floats own = *as_vectors(&padded[first]);
    Integers under{};
#pragma GCC unroll 4
    for (const float value : values) under -= value < own;
    lower = ((under <= (count - 1) / 2) & (own > lower)) ? own : lower;
    upper = ((under <= count / 2) & (own > upper)) ? own : upper;
  }
  return (highest_lane(lower) + highest_lane(upper)) / 2;
}

// Moves the values that pass to the front, and counts them. Noise would defeat a branch.
template <class Test>
size_t move_to_front(std::span<float> values, Test passes) {
  size_t count = 0;
  for (float& place : values) {
    const float value = place;
    place = values[count];
    values[count] = value;
    count += static_cast<size_t>(passes(value));
  }
  return count;
}

// As std::nth_element, which spends most of its time on mispredicted branches.
void select_rank(std::span<float> values, size_t rank) {
  while (values.size() > 1) {
    const auto [low, high] = std::minmax(values.front(), values.back());
    const float pivot = std::max(low, std::min(values[values.size() / 2], high));
    size_t before = move_to_front(values, [pivot](float value) { return value < pivot; });
    if (rank < before) {
      values = values.first(before);
      continue;
    }
    if (before == 0) {
      before = move_to_front(values, [pivot](float value) { return !(value > pivot); });
      if (rank < before) return;
    }
    values = values.subspan(before);
    rank -= before;
  }
}

}  // namespace

float quantile_of(std::span<float> values, double share) {
  const auto rank = static_cast<size_t>(share * static_cast<double>(values.size()));
  select_rank(values, rank);
  return values[rank];
}

float median_of(std::span<float> values) {
  if (values.size() <= kMostCountedValues) return median_by_counting(values);
  const float upper = quantile_of(values, 0.5);
  if (values.size() % 2 == 1) return upper;
  return (upper + std::ranges::max(values.first(values.size() / 2))) / 2;
}

std::vector<float> circular_medians(std::span<const float> values, int64_t reach) {
  const int64_t count = std::ssize(values);
  reach = std::min(reach, (count - 1) / 2);
  std::vector<float> medians(count);
  std::vector<float> wrapped(values.end() - reach, values.end());
  wrapped.insert(wrapped.end(), values.begin(), values.end());
  wrapped.insert(wrapped.end(), values.begin(), values.begin() + reach);
  std::vector<float> near(2 * reach + 1);
  for (int64_t i = 0; i < count; ++i) {
    std::copy_n(&wrapped[i], near.size(), near.begin());
    medians[i] = median_of(near);
  }
  return medians;
}

std::vector<float> thinned_out(std::span<const float> values, size_t most) {
  std::vector<float> thinned(std::min(values.size(), most));
  for (size_t i = 0; i < thinned.size(); ++i)
    thinned[i] = values[i * values.size() / thinned.size()];
  return thinned;
}

// The cube root of such a mean is nearly normal (Wilson and Hilferty).
std::vector<std::complex<float>> padded_spectrum(std::span<const std::complex<float>> samples,
                                                 size_t factor) {
  std::vector<std::complex<float>> padded(factor * std::bit_ceil(samples.size()));
  std::vector<std::complex<float>> spectrum(padded.size());
  std::ranges::copy(samples, padded.begin());
  fourier_transform(padded, ExponentSign::kNegative, spectrum);
  return spectrum;
}

double limit_of_mean(double powers, double sigmas) {
  return std::pow(std::max(1 - 1 / (9 * powers) + sigmas / (3 * std::sqrt(powers)), 0.0), 3);
}

void LineFit::add(double x, double y) {
  const double from_x = x - mean_x_;
  const double from_y = y - mean_y_;
  ++count_;
  mean_x_ += from_x / count_;
  mean_y_ += from_y / count_;
  xx_ += from_x * (x - mean_x_);
  xy_ += from_x * (y - mean_y_);
  yy_ += from_y * (y - mean_y_);
}

double LineFit::slope_error(double least_scatter) const {
  const double variance = (yy_ - slope() * xy_) / std::max(count_ - 2, 1.0);
  return std::sqrt(std::max(variance, least_scatter * least_scatter) / xx_);
}

}  // namespace chirpgrid::clean
