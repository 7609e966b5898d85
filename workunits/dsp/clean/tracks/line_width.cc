#include "workunits/dsp/clean/tracks/line_width.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "workunits/dsp/clean/tracks/baseband.h"

namespace chirpgrid::clean {
namespace {

constexpr double kWidestCarrierHz = 30;
// Of the power within that width. Keying leaves a line about half of it.
constexpr double kLeastLineShare = 0.35;
constexpr size_t kLeastLinePoints = 4;
constexpr double kSuitedShare = 0.7;
constexpr double kLeastSuitedRatio = 30;
constexpr int64_t kBlocksASpectrum = 8;  // Of the shortest.

// What the path's bin holds in spectra of so many blocks.
struct PathPowers {
  PathPowers(std::span<const Sample> blocks, int64_t blocks_a_spectrum) {
    const std::vector<float> window = hann_window(blocks_a_spectrum);
    for (int64_t first = 0; first + blocks_a_spectrum <= std::ssize(blocks);
         first += blocks_a_spectrum / 2) {
      Sample sum;
      for (int64_t i = 0; i < blocks_a_spectrum; ++i) sum += blocks[first + i] * window[i];
      const double power = std::norm(sum * (2.0F / static_cast<float>(blocks_a_spectrum)));
      mean += power;
      ++spectra;
      if (power <= most) continue;
      most = power;
      best_block = first;
    }
    mean /= spectra;
  }

  double spectra = 0;
  double mean = 0;
  double most = 0;
  int64_t best_block = 0;
};

}  // namespace

LineWidth measure_line_width(const Band& band, const Peak& peak,
                             std::span<const PathPoint> points) {
  LineWidth line{.width = 1.0 / static_cast<double>(peak.length), .better_peak = {}};
  const int64_t shortest = std::max<int64_t>(
      std::bit_floor(static_cast<uint32_t>(band.rate_hz / kWidestCarrierHz)), kShortestTrackLength);
  if (peak.length <= shortest) return line;

  const Path path(points, line.width);
  const int64_t first = std::llround(points.front().time) - peak.length / 2;
  const SampleRange range{first, std::llround(points.back().time) + peak.length / 2 - first};
  const int64_t block = shortest / kBlocksASpectrum;
  const std::vector<Sample> blocks = still_blocks(band, path, range, block);
  const double density =
      noise_beside(*peak.noise, path, points.front().time, points.back().time) / kHannEfficiency;
  const auto noise_at = [&](int64_t length) { return density / static_cast<double>(length); };

  const PathPowers widest(blocks, kBlocksASpectrum);
  const double whole = widest.mean - (1 + 3 / std::sqrt(widest.spectra)) * noise_at(shortest);
  double in_line = 0;
  for (const PathPoint& point : points)
    in_line += point.power / (2.0 * range.count / peak.length - 1);
  line.line_share = in_line / std::max(whole, in_line);
  // A few peaks of a wider signal may hold as much by chance.
  if (line.line_share > (points.size() < kLeastLinePoints ? kPureLineShare : kLeastLineShare))
    return line;

  for (int64_t length = peak.length / 2; length >= shortest; length /= 2) {
    const PathPowers powers(blocks, length / block);
    line.width = 1.0 / static_cast<double>(length);
    if (powers.most > kLeastSuitedRatio * noise_at(length)) {
      const int64_t start = first + powers.best_block * block;
      line.better_peak = {length, start, path.frequency_at(start + length / 2.0),
                          powers.most / noise_at(length), peak.noise};
    }
    if (powers.mean - noise_at(length) > kSuitedShare * whole) break;
  }
  return line;
}

}  // namespace chirpgrid::clean
