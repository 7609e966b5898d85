// The samples that cleaning works on. Throughout this folder, times are in samples and frequencies
// in cycles a sample, unless a name gives another unit.

#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "workunits/recordings/stream.h"

namespace chirpgrid::clean {

using Sample = std::complex<float>;
using SampleRanges = std::vector<SampleRange>;  // In order and apart.

// Calls `visit` with each part of `within` that one of the ranges covers.
template <class Visit>
void for_each_overlap(const SampleRanges& ranges, SampleRange within, Visit visit) {
  for (auto range = std::ranges::upper_bound(ranges, within.first, {}, &SampleRange::end);
       range != ranges.end() && range->first < within.end(); ++range) {
    const int64_t first = std::max(range->first, within.first);
    visit(SampleRange{first, std::min(range->end(), within.end()) - first});
  }
}

// Adds a range that starts no earlier than the last one, and joins the two if they touch.
inline void append_range(SampleRanges& ranges, SampleRange range) {
  if (ranges.empty() || ranges.back().end() < range.first) return ranges.push_back(range);
  ranges.back().count = std::max(ranges.back().end(), range.end()) - ranges.back().first;
}

// The ranges may come in any order.
inline SampleRanges joined_ranges(SampleRanges ranges) {
  std::ranges::sort(ranges, {}, &SampleRange::first);
  SampleRanges joined;
  for (const SampleRange range : ranges) append_range(joined, range);
  return joined;
}

// From -0.5 to 0.5. std::remainder takes twenty times as long.
inline double wrapped_frequency(double frequency) {
  return frequency - std::floor(frequency + 0.5);
}

struct Band {
  std::vector<Sample> samples;  // Their largest parts are usually about 1, and have 16 bits.
  double rate_hz = 0;
  // If it came through the filter bank: that filter's gains in amplitude, from -0.5 on, and how far
  // from the middle they can be made good.
  std::span<const float> filter_gains;
  double filter_edge = 0.5;
  double usable_low = -0.5;
  double usable_high = 0.5;
  // Anything weaker than noise of this power may be an alias.
  double least_noise = 0;
  // With less noise than this in all, the rounding of a carrier makes spurs, which are no tracks.
  float rounding_cover = 1e-8F;
  SampleRanges gaps;                     // Their samples are zero.
  std::span<const float> masked_shares;  // Of each sample's noise. Empty if nothing was masked.
  SampleRanges impulses;                 // Measurements of tracks take these samples for zero.

  [[nodiscard]] int64_t size() const { return std::ssize(samples); }
  [[nodiscard]] double per_sample(double hz) const { return hz / rate_hz; }
  [[nodiscard]] bool is_filtered() const { return !filter_gains.empty(); }
  [[nodiscard]] double within_filter(double frequency) const {
    return std::clamp(frequency, -filter_edge, filter_edge);
  }
  // In amplitude and in power, for a frequency within the filter.
  [[nodiscard]] float gain_at(double frequency) const {
    if (!is_filtered()) return 1;
    return filter_gains[std::llround((frequency + 0.5) * std::ssize(filter_gains))];
  }
  [[nodiscard]] double response_at(double frequency) const {
    return std::pow(gain_at(frequency), 2);
  }
  [[nodiscard]] bool is_usable(double frequency) const {
    const double wrapped = std::remainder(frequency, 1);
    return wrapped >= usable_low && wrapped <= usable_high;
  }

  void zero_gaps() {
    for (const SampleRange gap : gaps) std::fill_n(samples.begin() + gap.first, gap.count, 0);
  }

  // The share of these samples' noise that was recorded.
  [[nodiscard]] double recorded_share(SampleRange range) const {
    double lost = 0;
    for_each_overlap(gaps, range, [&](SampleRange gap) { lost += static_cast<double>(gap.count); });
    if (!masked_shares.empty()) {
      float masked = 0;
      for (const float share : masked_shares.subspan(range.first, range.count)) masked += share;
      lost = std::max<double>(lost, masked);
    }
    return 1 - lost / static_cast<double>(range.count);
  }
};

}  // namespace chirpgrid::clean
