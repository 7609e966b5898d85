#include "workunits/dsp/clean/clean.h"

#include <utility>

#include "workunits/dsp/clean/flatten.h"
#include "workunits/dsp/clean/gain.h"
#include "workunits/dsp/clean/impulses.h"
#include "workunits/dsp/clean/screen.h"
#include "workunits/dsp/clean/sources/strong_signals.h"

namespace chirpgrid::clean {
namespace {

constexpr int64_t kLeastCleanedSamples = 128;
// Over its neighbours. Such a stretch is a burst of noise, whose tones are lost in it.
constexpr double kLeastBurstLevel = 2;
constexpr int64_t kStepClickSamples = 64;  // Levelling leaves a click this near to a step.
constexpr double kClickRatio = 5;          // Of a click that only the samples themselves show.
// The spurs of 16 bits stay under this much noise in the longest FFT.
constexpr double kSpurCover = 4e-6;
constexpr float kStopBandDepth = 1000;
constexpr double kDeepDip = 0.2;
constexpr double kHighGain = 20;
constexpr double kLeastHighGainShare = 0.15;
constexpr double kLongestRingingS = 0.5;

Patch broadband_patch(SampleRange range, double ratio) {
  const auto first = static_cast<double>(range.first);
  const auto count = static_cast<double>(range.count);
  return {{first, first + count, -0.5, 0.5}, first + count / 2, 0, ratio, 32};
}

class Cleaner {
 public:
  Cleaner(Band& band, const CleaningSettings& settings, uint64_t seed, Spectrogram& screen,
          BlindMap& blind)
      : band_(band),
        settings_(settings),
        screen_(screen),
        blind_(blind),
        random_(seed),
        gaps_(band.gaps) {}

  bool run(v1::Cleaning& cleaning) {
    start_afresh();
    removed_.tracks = remove_tracks(band_, settings_, Bursts::kTake, screen_, random_);
    if (!removed_.tracks.empty() && has_great_steps()) {
      start_again_without_steps();
    }
    cover_spurs();
    blank_loud_impulses();
    const Unexcised unexcised{band_, screen_.noise(), removed_.tracks.size()};
    if (is_steep(band_, screen_.noise())) {
      flattening_ = flatten(band_, original_, screen_, blind_);
      std::ranges::copy(flattening_->humps, std::back_inserter(removed_.patches));
      measure();
    }
    original_ = {};
    const bool was_dirty = is_dirty();
    if (was_dirty) stretches_ = level_gain(band_);
    if (!stretches_.empty()) measure();
    fill_blanks();
    if (was_dirty) remove_the_rest();
    const bool crackled = was_dirty && soften_crackle(band_);
    const bool changed = crackled || flattening_ || !removed_.tracks.empty() ||
                         !stretches_.empty() || !removed_.patches.empty();
    std::erase_if(removed_.patches,
                  [&](const Patch& patch) { return is_at_a_step(patch) || rings(patch); });
    note_bursts_of_noise();
    report_strong_signals(band_, settings_, removed_, unexcised, blind_, cleaning);
    return changed;
  }

 private:
  void measure() {
    screen_.measure(band_, screening_length(band_), Spectrogram::Impulses::kLeaveOut);
  }

  // Takes the samples as they are now for the recording's own.
  void start_afresh() {
    band_.impulses = find_loud_impulses(band_);
    measure();
    original_ = {band_.samples, screen_.noise().floor, screen_.mean_powers()};
  }

  [[nodiscard]] bool is_dirty() const {
    return may_hold_tracks(band_, screen_) || is_uneven(band_, screen_);
  }

  void add_noise(SampleRange range, double power) {
    std::normal_distribution<float> normal(0, static_cast<float>(std::sqrt(power / 2)));
    for (Sample& sample : std::span(band_.samples).subspan(range.first, range.count)) {
      sample += Sample{normal(random_), normal(random_)};
    }
  }

  // A crash raises the level too, but not for long. Where there is a stop band, steps must wait for
  // flattening, or they would splatter into it.
  [[nodiscard]] bool has_great_steps() const {
    const auto [lowest, highest] = std::ranges::minmax(screen_.noise().floor);
    if (highest > kStopBandDepth * lowest) return false;
    const std::vector<float>& levels = screen_.noise().levels;
    const auto high = std::ranges::count_if(levels, [](float level) { return level > kHighGain; });
    return std::ranges::min(levels) < kDeepDip || high > kLeastHighGainShare * std::ssize(levels);
  }

  // A weak carrier's model passes over a dip in gain, and what that leaves would be raised with it.
  void start_again_without_steps() {
    std::vector<LevelStretch> steps = level_gain(band_);
    std::erase_if(steps, [&](const LevelStretch& stretch) {
      return stretch.level > kDeepDip && (stretch.level < kHighGain ||
                                          stretch.range.count < kLeastHighGainShare * band_.size());
    });
    undo_levels(steps, original_.samples);
    band_.samples = original_.samples;
    start_afresh();
    removed_.tracks = remove_tracks(band_, settings_, Bursts::kTake, screen_, random_);
  }

  // Only a made-up recording has so little noise.
  void cover_spurs() {
    const float least = std::exchange(band_.rounding_cover, 0);
    if (removed_.tracks.empty() || quantile_of_power(band_, 1, 0.5) > least) return;
    add_noise({0, band_.size()}, kSpurCover);
    band_.zero_gaps();
    start_afresh();
  }

  // Any filter would spread them. They count as gaps until the noise round them has one level.
  void blank_loud_impulses() {
    const double noise = screen_.noise().mean_floor();
    for (const SampleRange impulse : band_.impulses) {
      double energy = 0;
      for (int64_t i = impulse.first; i < impulse.end(); ++i) {
        energy += std::norm(band_.samples[i]);
        original_.samples[i] -= std::exchange(band_.samples[i], 0);
      }
      if (energy == 0) continue;
      removed_.patches.push_back(
          broadband_patch(impulse, energy / static_cast<double>(impulse.count) / noise));
      blind_.add(removed_.patches.back().box, 1);
    }
    band_.gaps = band_.impulses;
  }

  void fill_blanks() {
    if (band_.gaps == gaps_) return;
    for (const SampleRange blank : band_.gaps) add_noise(blank, screen_.noise().mean_floor());
    band_.impulses = band_.gaps = gaps_;
    band_.zero_gaps();
  }

  void remove_the_rest() {
    if (flattening_) {
      std::ranges::move(remove_tracks(band_, settings_, Bursts::kLeave, screen_, random_),
                        std::back_inserter(removed_.tracks));
    }
    const NoiseMap noise = screen_.noise();
    excise(band_, removed_, noise, screen_, blind_, random_);
    // A wide signal may have been taken for a rise in gain.
    if (!stretches_.empty()) level_gain(band_);
    for (const SampleRange click : blank_clicks(band_))
      removed_.patches.push_back(broadband_patch(click, kClickRatio));
  }

  // A stretch that is high for long is gain, which raises tones as much as noise.
  void note_bursts_of_noise() {
    for (size_t first = 0; first < stretches_.size(); ++first) {
      size_t end = first;
      double level = 0;
      for (; end < stretches_.size() && stretches_[end].level > kLeastBurstLevel; ++end) {
        level = std::max(level, stretches_[end].level);
      }
      if (end == first) continue;
      const int64_t start = stretches_[first].range.first;
      const SampleRange range{start, stretches_[end - 1].range.end() - start};
      const int64_t calm = (first > 0 ? stretches_[first - 1].range.count : 0) +
                           (end < stretches_.size() ? stretches_[end].range.count : 0);
      if (4 * range.count < calm) {
        removed_.patches.push_back(broadband_patch(range, level));
        blind_.add(removed_.patches.back().box, 1 - 1 / std::sqrt(level));
      }
      first = end;
    }
  }

  [[nodiscard]] bool is_at_a_step(const Patch& patch) const {
    const auto next = std::ranges::lower_bound(
        stretches_, patch.box.first - kStepClickSamples, {},
        [](const LevelStretch& stretch) { return static_cast<double>(stretch.range.first); });
    return next != stretches_.end() &&
           static_cast<double>(next->range.first) < patch.box.end + kStepClickSamples &&
           patch.box.duration() <= 3.0 * static_cast<double>(patch.length);
  }

  [[nodiscard]] bool rings(const Patch& patch) const {
    return flattening_ && flattening_->is_at_a_cliff(patch.frequency) &&
           patch.box.duration() < kLongestRingingS * band_.rate_hz;
  }

  Band& band_;
  const CleaningSettings& settings_;
  Spectrogram& screen_;
  BlindMap& blind_;
  std::mt19937_64 random_;
  SampleRanges gaps_;  // The recording's own.
  Original original_;
  std::optional<Flattening> flattening_;
  Removed removed_;
  std::vector<LevelStretch> stretches_;
};

}  // namespace

bool needs_cleaning(const Band& band, Spectrogram& screen) {
  if (band.size() < kLeastCleanedSamples) return false;
  screen.measure(band, screening_length(band), Spectrogram::Impulses::kKeep);
  return may_hold_tracks(band, screen) || is_uneven(band, screen) || is_steep(band, screen.noise());
}

bool clean_band(Band& band, const CleaningSettings& settings, uint64_t seed, Spectrogram& screen,
                BlindMap& blind, v1::Cleaning& cleaning) {
  return Cleaner(band, settings, seed, screen, blind).run(cleaning);
}

}  // namespace chirpgrid::clean
