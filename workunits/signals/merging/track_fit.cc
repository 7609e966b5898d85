#include "workunits/signals/merging/track_fit.h"

#include <array>
#include <optional>

namespace chirpgrid {
namespace {

constexpr double kWorstSigmas = 3.5;
constexpr double kVagueDriftHzPerS = 2;

// Frequency, drift and curvature, at the time and from the frequency that the fit counts from.
using Vector3 = std::array<double, 3>;
using Matrix3 = std::array<Vector3, 3>;

struct Measurement {
  Vector3 slopes;  // Of the value, by each parameter.
  double value;
  double error;
};

struct Parabola {
  Vector3 parameters{};
  Matrix3 covariance{};
};

double dot(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

Matrix3 symmetric_inverse(const Matrix3& m) {
  Matrix3 inverse{cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])};
  const double determinant = dot(m[0], inverse[0]);
  for (Vector3& row : inverse) {
    for (double& element : row) element /= determinant;
  }
  return inverse;
}

// Nothing if some measurement lies too far from the best fit.
std::optional<Parabola> least_squares(const std::vector<Measurement>& measurements, bool curved) {
  Matrix3 normal{};
  Vector3 sums{};
  normal[2][2] = curved ? 0 : 1;
  const size_t free = curved ? 3 : 2;
  for (const Measurement& m : measurements) {
    const double weight = 1 / (m.error * m.error);
    for (size_t i = 0; i < free; ++i) {
      sums[i] += weight * m.slopes[i] * m.value;
      for (size_t j = 0; j < free; ++j) normal[i][j] += weight * m.slopes[i] * m.slopes[j];
    }
  }
  Parabola fit{.covariance = symmetric_inverse(normal)};
  for (size_t i = 0; i < free; ++i) fit.parameters[i] = dot(fit.covariance[i], sums);
  const bool agree = std::ranges::all_of(measurements, [&](const Measurement& m) {
    return std::abs(m.value - dot(m.slopes, fit.parameters)) <= kWorstSigmas * m.error;
  });
  return agree ? std::optional(fit) : std::nullopt;
}

}  // namespace

TrackPoint fit_track(const Hits& hits, double at_s) {
  const Hit& anchor = hits.front();
  const double origin_hz = anchor.frequency_at(at_s);
  const double most_curvature = 60 / std::pow(anchor.spectrum_s, 3);
  std::vector<Measurement> taken;
  const TrackPoint alone{origin_hz, anchor.drift_hz_per_s, anchor.frequency_error_hz,
                         anchor.drift_error_hz_per_s};
  TrackPoint point = alone;
  for (const Hit& hit : hits) {
    const double t = hit.time_s - at_s;
    taken.push_back({{1, t, t * t / 2}, hit.frequency_hz - origin_hz, hit.frequency_error_hz});
    taken.push_back({{0, 1, t}, hit.drift_hz_per_s, hit.drift_error_hz_per_s});
    std::optional<Parabola> fit = least_squares(taken, false);
    if (!fit && anchor.is_spike()) fit = least_squares(taken, true);
    if (!fit || std::abs(fit->parameters[2]) > most_curvature) {
      taken.resize(taken.size() - 2);
      continue;
    }
    point = {origin_hz + fit->parameters[0], fit->parameters[1], std::sqrt(fit->covariance[0][0]),
             std::sqrt(fit->covariance[1][1])};
  }
  // Any two bursts lie on some line, however steep.
  const bool well_founded =
      point.drift_error_hz_per_s < kVagueDriftHzPerS || (anchor.is_spike() && taken.size() > 4);
  return well_founded ? point : alone;
}

}  // namespace chirpgrid
