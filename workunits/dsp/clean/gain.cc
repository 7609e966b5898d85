#include "workunits/dsp/clean/gain.h"

#include <array>
#include <cmath>
#include <queue>
#include <tuple>

#include "workunits/dsp/clean/statistics.h"

namespace chirpgrid::clean {
namespace {

constexpr int64_t kLevelLength = 64;
// The chi-square that a step must have. Merging finds the best of a great many places for one.
constexpr double kLeastStepEvidence = 40;
constexpr double kSlopeSigmas = 2;
constexpr double kMostBoost = 1e4;
// A change of fewer frames is an impulse, and costs less if it is cut out.
constexpr int64_t kImpulseFrames = 3;

struct Run {
  int64_t first = 0;
  int64_t end = 0;
  double weight = 0;
  double sum = 0;
  int64_t before = 0;  // The run before it, by its first frame.
  int changes = 0;

  [[nodiscard]] double mean() const { return weight > 0 ? sum / weight : 0; }
};

// The logarithm of each frame's level, as a run of its own. Masked frames have no weight.
std::vector<Run> single_frames(const Band& band, const Spectrogram& spectrogram, double variance) {
  std::vector<Run> runs(spectrogram.frames());
  std::vector<float> logs(runs.size());
  for (int64_t frame = 0; frame < spectrogram.frames(); ++frame) {
    const double share = band.recorded_share({spectrogram.start_of(frame), kLevelLength});
    runs[frame] = {frame, frame + 1, share > 0.6 ? 1 / variance : 0, 0, frame - 1, 0};
    if (share <= 0.6) continue;
    logs[frame] =
        std::log(std::max(spectrogram.median_level(frame) / static_cast<float>(share), 1e-9F));
  }
  const std::vector<float> medians = circular_medians(logs, kImpulseFrames);
  for (size_t frame = 0; frame < runs.size(); ++frame) {
    const bool is_impulse = std::abs(logs[frame] - medians[frame]) > 4 * std::sqrt(variance);
    runs[frame].sum = runs[frame].weight * (is_impulse ? medians[frame] : logs[frame]);
  }
  return runs;
}

// Joins the two neighbours that differ least, until all differ clearly.
std::vector<Run> join_like_runs(std::vector<Run> runs) {
  using Step = std::tuple<double, int64_t, int, int>;
  std::priority_queue<Step, std::vector<Step>, std::greater<>> steps;
  const auto offer = [&](int64_t first) {
    if (first < 0 || runs[first].end == std::ssize(runs)) return;
    const Run& a = runs[first];
    const Run& b = runs[a.end];
    const double weight = a.weight * b.weight / std::max(a.weight + b.weight, 1e-9);
    steps.emplace(std::pow(a.mean() - b.mean(), 2) * weight, first, a.changes, b.changes);
  };
  for (int64_t first = 0; first < std::ssize(runs); ++first) offer(first);
  while (!steps.empty() && std::get<0>(steps.top()) < kLeastStepEvidence) {
    const auto [evidence, first, own_changes, next_changes] = steps.top();
    steps.pop();
    Run& run = runs[first];
    if (run.changes != own_changes || runs[run.end].changes != next_changes) continue;
    Run& next = runs[run.end];
    run = {first,      next.end,       run.weight + next.weight, run.sum + next.sum,
           run.before, run.changes + 1};
    next.changes = -1;
    if (run.end < std::ssize(runs)) runs[run.end].before = first;
    offer(run.before);
    offer(first);
  }
  std::erase_if(runs, [](const Run& run) { return run.changes < 0; });
  return runs;
}

// For each frame. A gain that glides would otherwise leave the teeth of a saw.
double slope_within(const Run& run, std::span<const Run> frames, double variance) {
  LineFit line;
  for (const Run& frame : frames.subspan(run.first, run.end - run.first)) {
    if (frame.weight > 0) line.add(static_cast<double>(frame.first), frame.mean());
  }
  // Only frames that are all there have their middle where the run has.
  if (run.weight * variance < std::max(0.9 * static_cast<double>(run.end - run.first), 2.5))
    return 0;
  return std::abs(line.slope()) > kSlopeSigmas * line.slope_error(std::sqrt(variance))
             ? line.slope()
             : 0;
}

}  // namespace

std::vector<LevelStretch> level_gain(Band& band) {
  Spectrogram work;
  work.measure(band, kLevelLength, Spectrogram::Impulses::kKeep);
  // Frames overlap, so a long run is worth a fifth less than its frames.
  const double variance = 1.2 / work.median_level_powers();
  const std::vector<Run> frames = single_frames(band, work, variance);
  const std::vector<Run> runs = join_like_runs(frames);
  if (runs.size() < 2) return {};

  std::vector<float> by_frame;
  for (const Run& run : runs)
    by_frame.insert(by_frame.end(), run.end - run.first, static_cast<float>(run.mean()));
  const double usual = median_of(by_frame);
  const auto border = [&](int64_t frame) {
    return frame == 0               ? 0
           : frame == work.frames() ? band.size()
                                    : work.start_of(frame) + kLevelLength / 4;
  };
  std::vector<LevelStretch> stretches;
  for (const Run& run : runs) {
    const SampleRange range{border(run.first), border(run.end) - border(run.first)};
    stretches.push_back({range, std::max(std::exp(run.mean() - usual), 1 / kMostBoost),
                         slope_within(run, frames, variance) / (kLevelLength / 2.0)});
  }
  undo_levels(stretches, band.samples);
  return stretches;
}

void undo_levels(std::span<const LevelStretch> stretches, std::span<Sample> samples) {
  for (const auto& [range, level, slope] : stretches) {
    const double step = std::exp(-slope / 2);
    double gain = std::exp(slope * static_cast<double>(range.count) / 4) / std::sqrt(level);
    for (Sample& sample : samples.subspan(range.first, range.count)) {
      sample *= static_cast<float>(gain);
      gain *= step;
    }
  }
}

}  // namespace chirpgrid::clean
