#include "workunits/dsp/clean/tracks/steady_line.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "workunits/dsp/clean/statistics.h"

namespace chirpgrid::clean {
namespace {

constexpr size_t kLinePadding = 8;
constexpr size_t kLinesTried = 3;  // Short marks make the next line on each side nearly as high.
constexpr double kLeastSteadyLineRatio = 20;  // Noise within a few Hz hardly passes 10.
constexpr double kLeastKeyingSigmas = 4.5;
constexpr double kMostShareAcross = 0.2;  // Of the changes along the carrier.
constexpr size_t kLeastKeyingBlocks = 8;
constexpr double kLeastSeenRatio = 4;
// Ten bursts of random phases reach this share of their power in about one train of 500.
constexpr double kLeastShareInPhase = 0.7;
constexpr size_t kLeastBurstsInPhase = 10;

struct Line {
  double frequency = 0;  // In cycles a block.
  Sample amplitude;
  double prominence = 0;  // Its power over the mean of noise as high as the rest of the spectrum.
};

// The highest first.
std::vector<Line> strongest_lines(std::span<const Sample> blocks) {
  const std::vector<Sample> spectrum = padded_spectrum(blocks, kLinePadding);
  std::vector<float> powers;
  for (const Sample bin : spectrum) powers.push_back(std::norm(bin));
  std::vector<float> sorted = powers;
  const double noise = median_of(sorted) / std::numbers::ln2;
  const size_t bins = powers.size();
  std::vector<Line> lines;
  for (size_t bin = 0; bin < bins; ++bin) {
    if (powers[bin] < std::max(powers[(bin + 1) % bins], powers[(bin + bins - 1) % bins])) continue;
    lines.push_back({std::remainder(static_cast<double>(bin) / static_cast<double>(bins), 1),
                     spectrum[bin] / static_cast<float>(blocks.size()), powers[bin] / noise});
  }
  std::ranges::stable_sort(lines, std::greater(),
                           [](const Line& line) { return std::norm(line.amplitude); });
  lines.resize(std::min(lines.size(), kLinesTried));
  return lines;
}

// So that the line stands still, and is real.
std::vector<Sample> turned_to(const Line& line, std::vector<Sample> blocks) {
  for (size_t i = 0; i < blocks.size(); ++i) {
    const double angle = 2 * std::numbers::pi * line.frequency * static_cast<double>(i);
    blocks[i] *= Sample(std::polar(1.0, -angle - std::arg(line.amplitude)));
  }
  return blocks;
}

// For blocks whose mean is real, and whose noise has this power. Slower keying shows best in longer
// blocks.
bool changes_only_in_amplitude(std::vector<Sample> blocks, double noise) {
  const Sample mean = std::reduce(blocks.begin(), blocks.end()) / static_cast<float>(blocks.size());
  for (; blocks.size() >= kLeastKeyingBlocks; noise /= 2) {
    const auto count = static_cast<double>(blocks.size());
    double along = -noise / 2;
    double across = -noise / 2;
    for (const Sample block : blocks) {
      along += std::pow(block.real() - mean.real(), 2) / count;
      across += std::pow(block.imag(), 2) / count;
    }
    const double sigma = noise / std::sqrt(2 * count);
    if (along - across > kLeastKeyingSigmas * std::numbers::sqrt2 * sigma)
      return across < kMostShareAcross * along + 2 * sigma;
    for (size_t i = 0; i < blocks.size() / 2; ++i)
      blocks[i] = (blocks[2 * i] + blocks[2 * i + 1]) / 2.0F;
    blocks.resize(blocks.size() / 2);
  }
  return false;
}

}  // namespace

std::optional<Track> find_keyed_carrier(const Band& band, const NoiseMap& noise, double frequency,
                                        double reach, int64_t length) {
  const auto block = static_cast<int64_t>(0.25 / reach);
  const auto size = static_cast<double>(band.size());
  const Path guess(0, frequency, 0);
  std::vector<Sample> blocks = still_blocks(band, guess, {0, band.size()}, block);
  const double density = noise_beside(noise, guess, 0, size);
  const std::vector<Line> lines = strongest_lines(blocks);
  const auto line = std::ranges::find_if(lines, [&](const Line& one) {
    return std::min(std::norm(one.amplitude) * size / density, one.prominence) >
               kLeastSteadyLineRatio &&
           changes_only_in_amplitude(turned_to(one, blocks), density / static_cast<double>(block));
  });
  if (line == lines.end()) return std::nullopt;
  blocks = turned_to(*line, blocks);

  std::vector<PathPoint> points;
  const int64_t run = std::max<int64_t>(length / block, 2);
  for (int64_t first = 0; first + run <= std::ssize(blocks); first += run / 2) {
    const double power =
        std::norm(std::reduce(&blocks[first], &blocks[first] + run) / static_cast<float>(run));
    const double ratio = power * static_cast<double>(run * block) / density;
    if (ratio < kLeastSeenRatio) continue;
    points.push_back({.time = static_cast<double>((2 * first + run) * block) / 2,
                      .frequency = frequency + line->frequency / static_cast<double>(block),
                      .error = 0.5 / (std::sqrt(ratio) * static_cast<double>(length)),
                      .ratio = ratio,
                      .power = power});
  }
  if (points.empty()) return std::nullopt;
  Track track =
      make_track(band, length, {.width = 1.0 / static_cast<double>(length), .better_peak = {}},
                 std::move(points));
  track.keeps_phase = true;
  return track;
}

bool keeps_its_phase(const Band& band, const Track& train) {
  const std::vector<Burst>& bursts = train.beat.value().bursts;
  if (bursts.size() < kLeastBurstsInPhase || !train.path.is_steady()) return false;
  const double length = bursts.front().length;
  const double duty =
      length * static_cast<double>(bursts.size()) / static_cast<double>(train.range.count);
  const Line line =
      strongest_lines(still_blocks(band, train.path, train.range, std::llround(length))).front();
  return std::norm(line.amplitude) > kLeastShareInPhase * duty * duty * train.beat->on_power;
}

}  // namespace chirpgrid::clean
