#include "workunits/split/band_samples.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace chirpgrid {

void BandSamples::load(const ScratchFile& scratch, int band, SampleRange frames,
                       MaskedShares masked) {
  masked_ = std::move(masked);
  lead_ = frames.first % kPacketFrames;
  size_ = frames.count;
  const int64_t count = (lead_ + size_ + kPacketFrames - 1) / kPacketFrames;
  packets_.resize(count + 2 * kSilentPackets);
  const std::span recorded = std::span(packets_).subspan(kSilentPackets, count);
  scratch.read_band(band, frames.first / kPacketFrames, recorded);
  const int64_t trail = count * kPacketFrames - lead_ - size_;
  std::ranges::fill(std::span(recorded.front().parts).first(2 * lead_), 0);
  std::ranges::fill(std::span(recorded.back().parts).last(2 * trail), 0);
  std::ranges::fill(std::span(packets_).last(kSilentPackets), Packet{});

  float largest_scale = 0;
  gaps_.clear();
  for (int64_t i = 0; i < count; ++i) {
    largest_scale = std::max(largest_scale, recorded[i].scale);
    if (recorded[i].scale > 0) continue;
    const int64_t first = std::max<int64_t>(i * kPacketFrames - lead_, 0);
    if (gaps_.empty() || gaps_.back().end() != first) gaps_.push_back({first, 0});
    gaps_.back().count = std::min((i + 1) * kPacketFrames - lead_, size_) - gaps_.back().first;
  }
  gain_ = largest_scale > 0 ? 1 / (largest_scale * std::numeric_limits<int16_t>::max()) : 0;
}

bool BandSamples::touches_gap(SampleRange range) const {
  const auto gap = std::ranges::upper_bound(gaps_, range.first, {}, &SampleRange::end);
  return gap != gaps_.end() && gap->first < range.end();
}

}  // namespace chirpgrid
