#include "workunits/dsp/clean/tracks/burst_drift.h"

#include <array>
#include <numbers>

namespace chirpgrid::clean {
namespace {

constexpr double kShortestDriftingBurstS = 0.4;  // A key that closes makes briefer ones chirp.
constexpr int kBurstParts = 12;
constexpr double kLeastPartRatio = 20;  // With less, the phase could slip by a turn.
constexpr double kUsualPhaseMissRad = 0.02;
constexpr double kMostPhaseMissRad = 0.15;

}  // namespace

std::optional<Path> path_by_phase(const Baseband& baseband, Burst burst, double rate_hz) {
  if (burst.length < kShortestDriftingBurstS * rate_hz) return std::nullopt;
  const double part = 0.9 * burst.length / kBurstParts;
  const double first = burst.time - part * kBurstParts / 2;
  const double turn = 2 * std::numbers::pi * part;
  std::vector<PathPoint> points;
  std::complex<double> before;
  for (int i = 0; i < kBurstParts; ++i) {
    const double start = first + i * part;
    const std::complex<double> sum = baseband.sum_until(start + part) - baseband.sum_until(start);
    const double ratio = std::min(std::norm(sum), std::norm(before)) /
                         (part * baseband.noise_during(start, start + part));
    if (ratio > kLeastPartRatio) {
      points.push_back({.time = start,
                        .frequency = baseband.path->frequency_at(start) +
                                     std::arg(sum * std::conj(before)) / turn,
                        .error = std::hypot(1 / std::sqrt(ratio), kUsualPhaseMissRad) / turn});
    }
    before = sum;
  }
  if (points.size() < kBurstParts * 2 / 3) return std::nullopt;
  const Path path(points, 1 / burst.length);
  const bool keeps_close = std::ranges::all_of(points, [&](const PathPoint& point) {
    return std::abs(point.frequency - path.frequency_at(point.time)) <
           3 * point.error + kMostPhaseMissRad / turn;
  });
  return path.degree() == 1 && keeps_close ? std::optional(path) : std::nullopt;
}

}  // namespace chirpgrid::clean
