#include "workunits/split/band_samples.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "workunits/split/kernels.h"

namespace chirpgrid {

void BandSamples::load(const ScratchFile& scratch, int band, SampleRange frames,
                       MaskedShares masked) {
  masked_ = std::move(masked);
  skipped_ = frames.first % kPacketFrames;
  size_ = frames.count;
  packets_.resize((skipped_ + size_ + kPacketFrames - 1) / kPacketFrames);
  scratch.read_band(band, frames.first / kPacketFrames, packets_);

  float largest_scale = 0;
  gaps_.clear();
  for (int64_t i = 0; i < std::ssize(packets_); ++i) {
    largest_scale = std::max(largest_scale, packets_[i].scale);
    if (packets_[i].scale > 0) continue;
    const int64_t first = std::max<int64_t>(i * kPacketFrames - skipped_, 0);
    if (gaps_.empty() || gaps_.back().end() != first) gaps_.push_back({first, 0});
    gaps_.back().count = std::min((i + 1) * kPacketFrames - skipped_, size_) - gaps_.back().first;
  }
  gain_ = largest_scale > 0 ? 1 / (largest_scale * std::numeric_limits<int16_t>::max()) : 0;
}

bool BandSamples::touches_gap(SampleRange range) const {
  const auto gap = std::ranges::upper_bound(gaps_, range.first, {}, &SampleRange::end);
  return gap != gaps_.end() && gap->first < range.end();
}

void BandSamples::read(int64_t first, std::span<std::complex<float>> out) const {
  const int64_t begin = std::clamp<int64_t>(-first, 0, std::ssize(out));
  const int64_t end = std::clamp<int64_t>(size_ - first, begin, std::ssize(out));
  std::fill(out.begin(), out.begin() + begin, 0);
  std::fill(out.begin() + end, out.end(), 0);
  for (int64_t done = begin; done < end;) {
    const int64_t packet = (first + done + skipped_) / kPacketFrames;
    const int64_t within = (first + done + skipped_) % kPacketFrames;
    const int64_t whole = within == 0 ? (end - done) / kPacketFrames : 0;
    if (whole > 0) {
      split::unpack_frames(std::span(packets_).subspan(packet, whole), gain_, &out[done]);
      done += whole * kPacketFrames;
    } else {
      std::array<std::complex<float>, kPacketFrames> samples;
      split::unpack_frames(std::span(packets_).subspan(packet, 1), gain_, samples.data());
      const int64_t count = std::min(kPacketFrames - within, end - done);
      std::copy_n(samples.begin() + within, count, &out[done]);
      done += count;
    }
  }
}

}  // namespace chirpgrid
