#include "workunits/split/mask_tally.h"

#include <algorithm>

#include "workunits/dsp/filters/band_filter.h"

namespace chirpgrid {

// Most of a frame's power comes from the samples within half a frame of its filter's middle.
MaskTally::MaskTally(StreamReader& reader, const StreamLayout& layout)
    : reader_(reader),
      decimation_(layout.decimation),
      place_(layout.passes_through() ? 0 : decimation_ / 2 - kFilterFrames / 2 * decimation_) {}

SampleBlock MaskTally::next() {
  SampleBlock block = reader_.next();
  for (const SampleRange& range : block.masked) count({place_ + range.first, range.count});
  place_ += std::ssize(block.samples);
  return block;
}

void MaskTally::count(SampleRange masked) {
  for (int64_t first = std::max(masked.first, first_frame_ * decimation_); first < masked.end();) {
    const int64_t frame = first / decimation_;
    const int64_t end = std::min((frame + 1) * decimation_, masked.end());
    counts_.resize(frame - first_frame_ + 1);
    counts_.back() += static_cast<int32_t>(end - first);
    first = end;
  }
}

MaskedShares MaskTally::shares_of(SampleRange frames) {
  const int64_t passed = std::min(frames.first - first_frame_, std::ssize(counts_));
  counts_.erase(counts_.begin(), counts_.begin() + passed);
  first_frame_ = frames.first;

  const auto end = counts_.begin() + std::min(frames.count, std::ssize(counts_));
  if (std::all_of(counts_.begin(), end, [](int32_t samples) { return samples == 0; })) {
    return nullptr;
  }
  auto shares = std::make_shared<std::vector<float>>(frames.count);
  std::transform(counts_.begin(), end, shares->begin(), [&](int32_t samples) {
    return static_cast<float>(samples) / static_cast<float>(decimation_);
  });
  return shares;
}

}  // namespace chirpgrid
