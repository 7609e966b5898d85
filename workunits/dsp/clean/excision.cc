#include "workunits/dsp/clean/excision.h"

#include <array>
#include <bit>
#include <cmath>

#include "workunits/dsp/clean/humps.h"
#include "workunits/dsp/clean/mask.h"
#include "workunits/dsp/clean/statistics.h"

namespace chirpgrid::clean {
namespace {

constexpr int64_t kShortestExcision = 32;
constexpr int64_t kLongestExcision = 2048;
// In finer bins, a faint tone that drifts slowly would pass for a hump.
constexpr double kFinestHumpBinHz = 0.9;
// In less time, so would a tone that is only just strong enough to find.
constexpr double kLeastNarrowHumpS = 40;

// Where a track jumps or a burst was, what is left of it is cut out as soon as it shows.
constexpr float kResidueCellRatio = 9;
constexpr double kLongestResidueS = 0.08;  // In longer spectra a weak tone would show as well.
constexpr double kLeastSplatteringRatio = 0.05;  // A carrier's power over the noise in the band.
constexpr double kDisturbedS = 0.15;
constexpr float kSkirtCellRatio = 3.5F;
// Bursts of one source differ by chance. Were only the stronger cut out, neither these nor the rest
// would show their period.
constexpr float kSiblingCellRatio = 20;
constexpr int64_t kSiblingBins = 2;
constexpr double kBroadFrameSigmas = 5.5;

// Boxes of cells in which the noise's level is measured, as bins and frames to either side. A small
// one finds what is strong and brief, a large one what is weak and lasts.
struct BoxReach {
  int64_t bins;
  int64_t frames;
};
constexpr std::array kBoxReaches{BoxReach{8, 3}, BoxReach{24, 12}};
constexpr float kHighCellRatio = 2.3F;  // One cell of noise in ten is over it.
constexpr double kHighBoxSigmas = 7;
// A tone or a train of pulses fills this many bins of a box, and must not count as noise.
constexpr double kToneBins = 3;
constexpr size_t kPatchesOfABusyBand = 4;

// Sums of any box of a table, whose rows are frames and whose columns are bins from -0.5 on.
class BoxSums {
 public:
  template <class Value>
  BoxSums(int64_t frames, int64_t bins, int64_t margin, Value value)
      : frames_(frames), bins_(bins), margin_(margin), sums_((frames + 1) * (bins + 1)) {
    for (int64_t frame = 0; frame < frames; ++frame) {
      const double* above = &sums_[frame * (bins + 1) + 1];
      double* own = &sums_[(frame + 1) * (bins + 1) + 1];
      double sum = 0;
      for (int64_t bin = 0; bin < bins; ++bin) own[bin] = above[bin] + (sum += value(frame, bin));
    }
  }

  // Of the part of the box that lies in the table, and not in its margins of so many bins.
  [[nodiscard]] double mean(int64_t frame, int64_t bin, BoxReach reach) const {
    const int64_t first = std::max<int64_t>(frame - reach.frames, 0);
    const int64_t end = std::min(frame + reach.frames + 1, frames_);
    const int64_t middle = std::clamp(bin, margin_, bins_ - margin_ - 1);
    const int64_t low = std::max(middle - reach.bins, margin_);
    const int64_t high = std::min(middle + reach.bins + 1, bins_ - margin_);
    const auto at = [&](int64_t row, int64_t column) { return sums_[row * (bins_ + 1) + column]; };
    return (at(end, high) - at(end, low) - at(first, high) + at(first, low)) /
           static_cast<double>((end - first) * (high - low));
  }

 private:
  int64_t frames_;
  int64_t bins_;
  int64_t margin_;
  std::vector<double> sums_;
};

// One length's pass. Its bins count from -0.5 of the rate on.
class Exciser {
 public:
  Exciser(const Band& band, const Spectrogram& spectrogram, std::vector<Patch>& patches)
      : band_(band),
        spectrogram_(spectrogram),
        bins_(spectrogram.length()),
        mask_(spectrogram),
        patches_(patches) {}

  [[nodiscard]] const Mask& mask() const { return mask_; }

  void cut_broad_frames() {
    const double limit = limit_of_mean(spectrogram_.median_level_powers(), kBroadFrameSigmas);
    int64_t last_cut = -2;
    for (int64_t frame = 0; frame < spectrogram_.frames(); ++frame) {
      if (!spectrogram_.may_reach_level(frame, limit)) continue;
      const float level = spectrogram_.median_level(frame);
      if (level < limit) continue;
      for (int64_t bin = 0; bin < bins_; ++bin) mask_.replace(frame, bin);
      Patch patch = patch_at(frame, bins_ / 2);
      patch.box.low = -0.5;
      patch.box.high = 0.5;
      patch.ratio = level;
      if (frame == last_cut + 1) {
        grow(patches_.back(), patch);
      } else {
        patches_.push_back(patch);
      }
      last_cut = frame;
    }
  }

  void cut_strong_cells(bool only_brief) {
    const size_t earlier = patches_.size();
    for (int64_t frame = 0; frame < spectrogram_.frames(); ++frame) {
      cut_cells_over(kStrongCellRatio, frame, only_brief);
    }
    if (patches_.size() > earlier) cut_siblings(earlier);
  }

  void cut_remains(const SampleRanges& suspect) {
    for (int64_t frame = 0; frame < spectrogram_.frames(); ++frame) {
      bool is_suspect = false;
      for_each_overlap(suspect, {spectrogram_.start_of(frame), bins_},
                       [&](SampleRange) { is_suspect = true; });
      if (is_suspect) cut_cells_over(kResidueCellRatio, frame, false);
    }
  }

  // A box is judged by how many of its cells are high, so that no one signal decides.
  void turn_down_high_boxes() {
    const auto left = [&](int64_t frame, int64_t bin) {
      return mask_.is_replaced(frame, bin) ? 1 : ratio(frame, bin);
    };
    const auto margin =
        static_cast<int64_t>((0.5 - band_.filter_edge) * static_cast<double>(bins_));
    const BoxSums highs(spectrogram_.frames(), bins_, margin, [&](int64_t frame, int64_t bin) {
      return left(frame, bin) > kHighCellRatio ? 1.0 : 0.0;
    });
    std::optional<BoxSums> powers;
    for (const BoxReach reach : kBoxReaches) {
      const double cells = (2.0 * reach.bins + 1) * (2.0 * reach.frames + 1);
      const double limit =
          0.1 + 0.9 * kToneBins / (2.0 * reach.bins + 1) + kHighBoxSigmas * std::sqrt(0.16 / cells);
      const BoxReach step{reach.bins / 2, (reach.frames + 1) / 2};
      for (int64_t frame = 0; frame < spectrogram_.frames(); frame += step.frames) {
        for (int64_t bin = 0; bin < bins_; bin += step.bins) {
          if (highs.mean(frame, bin, reach) < limit) continue;
          if (!powers) powers.emplace(spectrogram_.frames(), bins_, margin, left);
          turn_down(*powers, frame, bin, reach);
        }
      }
    }
  }

  void turn_down_humps(const std::vector<float>& heights) {
    for (int64_t bin = 0; bin < bins_; ++bin) {
      std::optional<Patch> hump;
      for (; bin < bins_ && heights[bin ^ bins_ / 2] > 1; ++bin) {
        Patch own = patch_at(spectrogram_.frames() / 2, bin);
        own.box.first = 0;
        own.box.end = static_cast<double>(band_.size());
        own.ratio = heights[bin ^ bins_ / 2];
        hump ? grow(*hump, own) : void(hump = own);
        for (int64_t frame = 0; frame < spectrogram_.frames(); ++frame) {
          mask_.scale(frame, bin, 1 / std::sqrt(heights[bin ^ bins_ / 2]));
        }
      }
      if (hump) patches_.push_back(*hump);
    }
  }

 private:
  [[nodiscard]] float ratio(int64_t frame, int64_t bin) const {
    return spectrogram_.ratios(frame)[bin ^ bins_ / 2];
  }

  [[nodiscard]] Patch patch_at(int64_t frame, int64_t bin) const {
    const Box box = mask_.box_of(frame, bin);
    return {box, (box.first + box.end) / 2, (box.low + box.high) / 2, ratio(frame, bin), bins_};
  }

  static void grow(Patch& patch, const Patch& more) {
    Box box = patch.box;
    box.enclose(more.box);
    if (more.ratio > patch.ratio) patch = more;
    patch.box = box;
  }

  void cut_cells_over(float limit, int64_t frame, bool only_brief) {
    if (spectrogram_.highest_ratio(frame) <= limit) return;
    for (int64_t bin = 0; bin < bins_; ++bin) {
      if (ratio(frame, bin) <= limit || !may_cut(frame, bin, only_brief)) continue;
      const Patch patch = flood(frame, bin, only_brief);
      if (patch.ratio > kStrongCellRatio) patches_.push_back(patch);
    }
  }

  // Of the patches from this one on. Each may lead to more, earlier or later, if they drift.
  void cut_siblings(size_t first_patch) {
    std::vector<bool> is_done(bins_);
    for (size_t i = first_patch; i < patches_.size(); ++i) {
      const int64_t middle = std::llround((patches_[i].frequency + 0.5) * bins_);
      const int64_t end = std::min(middle + kSiblingBins + 1, bins_);
      for (int64_t bin = std::max<int64_t>(middle - kSiblingBins, 0); bin < end; ++bin) {
        for (int64_t frame = 0; !is_done[bin] && frame < spectrogram_.frames(); ++frame) {
          if (ratio(frame, bin) > kSiblingCellRatio && may_cut(frame, bin, true))
            patches_.push_back(flood(frame, bin, true));
        }
        is_done[bin] = true;
      }
    }
  }

  // It is brief if it has gone, a few frames off on both sides.
  [[nodiscard]] bool may_cut(int64_t frame, int64_t bin, bool only_brief) const {
    if (mask_.is_replaced(frame, bin)) return false;
    if (!only_brief) return true;
    for (const int64_t side : {-1, 1}) {
      float sum = 0;
      for (const int64_t frames : {3, 4, 5}) {
        const int64_t other = frame + side * frames;
        if (other >= 0 && other < spectrogram_.frames()) sum += ratio(other, bin);
      }
      if (sum > std::max(ratio(frame, bin), 9.0F)) return false;
    }
    return true;
  }

  Patch flood(int64_t first_frame, int64_t first_bin, bool only_brief) {
    Patch patch = patch_at(first_frame, first_bin);
    std::vector<std::pair<int64_t, int64_t>> waiting{{first_frame, first_bin}};
    mask_.replace(first_frame, first_bin);
    while (!waiting.empty()) {
      const auto [frame, bin] = waiting.back();
      waiting.pop_back();
      grow(patch, patch_at(frame, bin));
      for (const auto& [frames, bins] : {std::pair{0, -1}, {0, 1}, {-1, 0}, {1, 0}}) {
        const std::pair next{frame + frames, bin + bins};
        if (next.first < 0 || next.first >= spectrogram_.frames() || next.second < 0 ||
            next.second >= bins_ || ratio(next.first, next.second) < kSkirtCellRatio ||
            !may_cut(next.first, next.second, only_brief)) {
          continue;
        }
        mask_.replace(next.first, next.second);
        waiting.push_back(next);
      }
    }
    return patch;
  }

  void turn_down(const BoxSums& powers, int64_t middle_frame, int64_t middle_bin, BoxReach reach) {
    Patch patch = patch_at(middle_frame, middle_bin);
    patch.ratio = powers.mean(middle_frame, middle_bin, reach);
    const BoxReach near{reach.bins / 2, reach.frames / 2};
    const int64_t end_frame = std::min(middle_frame + reach.frames + 1, spectrogram_.frames());
    const int64_t end_bin = std::min(middle_bin + reach.bins + 1, bins_);
    for (int64_t frame = std::max<int64_t>(middle_frame - reach.frames, 0); frame < end_frame;
         ++frame) {
      for (int64_t bin = std::max<int64_t>(middle_bin - reach.bins, 0); bin < end_bin; ++bin) {
        const double level = powers.mean(frame, bin, near);
        if (level > 1) mask_.scale(frame, bin, static_cast<float>(1 / std::sqrt(level)));
      }
    }
    patch.box.enclose(mask_.box_of(std::max<int64_t>(middle_frame - near.frames, 0),
                                   std::max<int64_t>(middle_bin - near.bins, 0)));
    patch.box.enclose(mask_.box_of(std::min(middle_frame + near.frames, end_frame - 1),
                                   std::min(middle_bin + near.bins, end_bin - 1)));
    patches_.push_back(patch);
  }

  const Band& band_;
  const Spectrogram& spectrogram_;
  int64_t bins_;
  Mask mask_;
  std::vector<Patch>& patches_;
};

// The times of strong carriers' edges, and of the bursts that were cut out. An envelope that was
// fitted across a burst is disturbed for some way round it.
SampleRanges suspect_times(const Band& band, std::span<const MeasuredTrack> tracks,
                           std::span<const Patch> patches) {
  SampleRanges times;
  bool any_strong = false;
  for (const MeasuredTrack& measured : tracks) {
    if (measured.history.on_ratio < kLeastSplatteringRatio) continue;
    any_strong = true;
    for (const SampleRange edge : measured.track.edges)
      times.push_back({edge.first - 1, edge.count + 2});
  }
  const double margin = any_strong ? kDisturbedS * band.rate_hz : 0;
  for (const Patch& patch : patches) {
    if (patch.box.duration() > kLongestExcision) continue;
    times.push_back(
        {std::llround(patch.box.first - margin), std::llround(patch.box.duration() + 2 * margin)});
  }
  return joined_ranges(std::move(times));
}

}  // namespace

void excise(Band& band, Removed& removed, const NoiseMap& noise, Spectrogram& work, BlindMap& blind,
            std::mt19937_64& random) {
  bool is_last = false;
  for (int64_t length = kShortestExcision; !is_last; length *= 4) {
    is_last = length == kLongestExcision || 64 * length > band.size();
    work.measure(band, length, Spectrogram::Impulses::kKeep);
    Exciser exciser(band, work, removed.patches);
    if (length == kShortestExcision) exciser.cut_broad_frames();
    exciser.cut_strong_cells(!is_last);
    if (length == kShortestExcision || length < kLongestResidueS * band.rate_hz) {
      exciser.cut_remains(suspect_times(band, removed.tracks, removed.patches));
    }
    if (length > kShortestExcision) exciser.turn_down_high_boxes();
    if (exciser.mask().apply(band, noise, blind, random) && is_last)
      work.measure(band, length, Spectrogram::Impulses::kKeep);
  }
  const auto turn_down = [&](const std::vector<float>& heights) {
    Exciser exciser(band, work, removed.patches);
    exciser.turn_down_humps(heights);
    exciser.mask().apply(band, noise, blind, random);
  };
  HumpSearch search = removed.patches.size() < kPatchesOfABusyBand ? kSureHumps : kLikelyHumps;
  search.parts = kLikelyHumps.parts;
  turn_down(hump_heights(band, work, search));
  // A line that scintillates over a few hertz is a hump only in finer bins.
  const auto finer =
      static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(band.rate_hz / kFinestHumpBinHz)));
  if (finer <= work.length() || band.size() < kLeastNarrowHumpS * band.rate_hz) return;
  work.measure(band, finer, Spectrogram::Impulses::kKeep);
  turn_down(narrow_hump_heights(band, work));
}

}  // namespace chirpgrid::clean
