#include "workunits/dsp/clean/tracks/path.h"

#include <array>
#include <cmath>
#include <numbers>

#include "workunits/dsp/wide_vectors.h"

namespace chirpgrid::clean {
namespace {

constexpr size_t kMostPathDegree = 10;
// A term must be this many times the variance of the points' scatter.
constexpr double kLeastTermEvidence = 16;
constexpr double kChanceEvidence = 4;
constexpr double kLeastTermSize = 0.05;  // Of the resolution.
// Spectra overlap by half, so neighbouring points share some of their error.
constexpr double kOverlapVariance = 1.5;
constexpr int64_t kPhasorRun = 32;
constexpr int64_t kRunsAtOnce = 8;
constexpr int64_t kSteadyRun = 256;
constexpr int64_t kLeastSteadyRuns = 64;  // Or the first would cost more than the rest save.

double value_of(std::span<const double> polynomial, double x) {
  double value = 0;
  for (size_t k = polynomial.size(); k-- > 0;) value = value * x + polynomial[k];
  return value;
}

double slope_of(std::span<const double> polynomial, double x) {
  double slope = 0;
  for (size_t k = polynomial.size(); k-- > 1;) slope = slope * x + k * polynomial[k];
  return slope;
}

void add_multiple(std::vector<double>& sum, std::span<const double> other, double factor) {
  sum.resize(std::max(sum.size(), other.size()));
  for (size_t k = 0; k < other.size(); ++k) sum[k] += factor * other[k];
}

// Polynomials of rising degree that are orthonormal over the points' weights, and how much of each
// the frequencies hold.
struct OrthogonalFit {
  std::vector<std::vector<double>> terms;
  std::vector<double> amounts;
  std::vector<double> misfits;  // Chi-square with all terms up to this one.
};

OrthogonalFit fit_orthogonal(std::span<const PathPoint> points, std::span<const double> times,
                             size_t degree) {
  OrthogonalFit fit;
  std::vector<double> left;
  for (const PathPoint& point : points) left.push_back(point.frequency / point.error);
  std::vector<std::vector<double>> values;
  const auto dot = [](const std::vector<double>& a, const std::vector<double>& b) {
    double sum = 0;
    for (size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
    return sum;
  };
  for (size_t k = 0; k <= degree; ++k) {
    std::vector<double> term = k == 0 ? std::vector<double>{1} : fit.terms.back();
    if (k > 0) term.insert(term.begin(), 0);
    std::vector<double> own(points.size());
    for (size_t i = 0; i < own.size(); ++i) {
      own[i] = k == 0 ? 1 / points[i].error : values.back()[i] * times[i];
    }
    for (size_t j = 0; j < k; ++j) {
      const double shared = dot(own, values[j]);
      add_multiple(own, values[j], -shared);
      add_multiple(term, fit.terms[j], -shared);
    }
    const double norm = std::sqrt(dot(own, own));
    for (double& value : own) value /= norm;
    for (double& value : term) value /= norm;
    fit.amounts.push_back(dot(left, own));
    add_multiple(left, own, -fit.amounts.back());
    fit.misfits.push_back(dot(left, left));
    fit.terms.push_back(std::move(term));
    values.push_back(std::move(own));
  }
  return fit;
}

// cos and sin of 2 pi turns, to 2e-7. Written without branches, so that the compiler vectorises it.
inline void turn_to_phasor(float turns, float& real, float& imag) {
  constexpr float kRounder = 0x1.8p23F;
  const float x = (turns - ((turns + kRounder) - kRounder)) * std::numbers::pi_v<float>;
  const float s = x * x;
  const float sine =
      x *
      (1 + s * (-1.0F / 6 + s * (1.0F / 120 + s * (-1.0F / 5040 +
                                                   s * (1.0F / 362880 - s * (1.0F / 39916800))))));
  const float cosine =
      1 + s * (-0.5F + s * (1.0F / 24 +
                            s * (-1.0F / 720 + s * (1.0F / 40320 + s * (-1.0F / 3628800 +
                                                                        s * (1.0F / 479001600))))));
  real = (cosine - sine) * (cosine + sine);
  imag = 2 * sine * cosine;
}

}  // namespace

Path::Path(double time, double frequency, double drift) : middle_(time), frequency_{frequency} {
  if (drift != 0) frequency_.push_back(drift);
}

Path::Path(std::span<const PathPoint> points, double resolution, Shape shape)
    : middle_((points.front().time + points.back().time) / 2),
      half_span_(std::max((points.back().time - points.front().time) / 2, 0.5 / resolution)) {
  std::vector<double> times;
  for (const PathPoint& point : points) times.push_back(scaled(point.time));
  const size_t count = points.size();
  const size_t most = std::min(std::max<size_t>(count / 3, count > 1 ? 1 : 0), kMostPathDegree);
  const OrthogonalFit fit = fit_orthogonal(points, times, std::min(most + 2, count - 1));
  const auto variance = [&](size_t degree) {
    const double spare = std::max(static_cast<double>(count - 1 - degree), 1.0);
    return kOverlapVariance * std::max(fit.misfits[degree] / spare, 1.0);
  };
  // The root of the mean square of what a term adds to the frequency.
  const auto size_of = [&](size_t k) { return std::abs(fit.amounts[k]) * fit.terms[0][0]; };
  size_t degree = 0;
  double movement = 0;
  for (size_t k = 1; k <= most; ++k) {
    if (fit.amounts[k] * fit.amounts[k] > kLeastTermEvidence * variance(k) &&
        size_of(k) > kLeastTermSize * resolution) {
      degree = k;
      movement = std::hypot(movement, size_of(k));
    }
  }
  const double scatter = std::sqrt(variance(degree) * static_cast<double>(count)) * fit.terms[0][0];
  if (shape != Shape::kAny || movement < std::min(0.5 * resolution / std::sqrt(12), 3 * scatter))
    degree = 0;
  frequency_.clear();
  for (size_t k = 0; k < std::min(degree + (degree == 0 ? 2 : 3), fit.terms.size()); ++k) {
    if (k <= degree) add_multiple(frequency_, fit.terms[k], fit.amounts[k]);
    double doubt = k <= std::max<size_t>(degree, 1) ? std::sqrt(variance(degree)) : 0;
    if (k > degree && shape != Shape::kSteady) {
      const double beyond_chance = std::pow(fit.amounts[k], 2) - kChanceEvidence * variance(degree);
      doubt = std::sqrt(std::max(doubt * doubt, beyond_chance));
    }
    add_multiple(doubts_.emplace_back(), fit.terms[k], doubt);
  }
  if (count == 1) doubts_.push_back({0, resolution / 3});
}

double Path::frequency_at(double time) const { return value_of(frequency_, scaled(time)); }

double Path::drift_at(double time) const { return slope_of(frequency_, scaled(time)) / half_span_; }

double Path::frequency_error_at(double time) const {
  double error = 0;
  for (const Polynomial& doubt : doubts_) error = std::hypot(error, value_of(doubt, scaled(time)));
  return error;
}

double Path::drift_error_at(double time) const {
  double error = 0;
  for (const Polynomial& doubt : doubts_) error = std::hypot(error, slope_of(doubt, scaled(time)));
  return error / half_span_;
}

// The phase reaches a million turns, so it is float64 at the middle of each short run, and float32
// only within it.
CHIRPGRID_WIDE_VECTORS void Path::evaluate_phasors(int64_t first, std::span<Sample> phasors) const {
  using ByRun = std::array<double, kRunsAtOnce>;
  std::array<double, kMostPathDegree + 1> integral{};
  for (size_t k = 0; k < frequency_.size(); ++k) {
    integral[k] = frequency_[k] * half_span_ / static_cast<double>(k + 1);
  }
  const double scale = 1 / half_span_;
  std::array<float, 2 * kPhasorRun> last_run{};
  for (int64_t done = 0; done < std::ssize(phasors);) {
    ByRun times;
    ByRun turns{};
    ByRun steps{};
    ByRun drifts{};
    const double middle = static_cast<double>(first + done) + kPhasorRun / 2.0 + 0.5 - middle_;
    for (int run = 0; run < kRunsAtOnce; ++run) times[run] = (middle + run * kPhasorRun) * scale;
    for (size_t k = frequency_.size(); k-- > 0;) {
      for (int run = 0; run < kRunsAtOnce; ++run) {
        turns[run] = (turns[run] + integral[k]) * times[run];
        drifts[run] = drifts[run] * times[run] + steps[run];
        steps[run] = steps[run] * times[run] + frequency_[k];
      }
    }
    for (int run = 0; run < kRunsAtOnce && done < std::ssize(phasors); ++run, done += kPhasorRun) {
      const auto start = static_cast<float>(turns[run] - std::floor(turns[run]));
      const auto frequency = static_cast<float>(steps[run] - std::floor(steps[run] + 0.5));
      const auto half_drift = static_cast<float>(drifts[run] * scale / 2);
      const int64_t left = std::ssize(phasors) - done;
      auto* parts = reinterpret_cast<float*>(&phasors[done]);
      float* out = left < kPhasorRun ? last_run.data() : parts;
      for (int i = 0; i < kPhasorRun; ++i) {
        const auto offset = static_cast<float>(i) - static_cast<float>(kPhasorRun) / 2;
        turn_to_phasor(start + offset * (frequency + offset * half_drift), out[2 * i],
                       out[2 * i + 1]);
      }
      if (left < kPhasorRun) std::copy_n(out, 2 * left, parts);
    }
  }
}

// On a steady path, each run is the first one turned. Its errors would repeat, and so make spurs.
CHIRPGRID_WIDE_VECTORS void Path::make_phasors(int64_t first, std::span<Sample> phasors) const {
  const int64_t size = std::ssize(phasors);
  if (!is_steady() || size < kLeastSteadyRuns * kSteadyRun) return evaluate_phasors(first, phasors);
  const auto exact_phasor = [&](double time) {
    return Sample(std::polar(1.0, 2 * std::numbers::pi * std::remainder(frequency_[0] * time, 1)));
  };
  for (int64_t i = 0; i < kSteadyRun; ++i)
    phasors[i] = exact_phasor(static_cast<double>(first + i) + 0.5 - middle_);
  for (int64_t done = kSteadyRun; done < size; done += kSteadyRun) {
    const Sample turn = exact_phasor(static_cast<double>(done));
    const int64_t count = std::min(kSteadyRun, size - done);
    for (int64_t i = 0; i < count; ++i) phasors[done + i] = phasors[i] * turn;
  }
}

}  // namespace chirpgrid::clean
