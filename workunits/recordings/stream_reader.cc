#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "common/assert.h"
#include "workunits/recordings/layout.h"

namespace chirpgrid::recordings {
namespace {

using Sample = std::complex<float>;

constexpr int64_t kBlockSamples = 1 << 14;  // Their floats stay in the second-level cache.
constexpr int64_t kMaxReadBytes = 1 << 18;
constexpr int64_t kShortestSilence = 256;
constexpr float kLargestPart = 1e15F;  // Sums of squares stay finite.
constexpr float kGlitchRatio = 1e4F;   // Over the sum of the four nearest samples.

bool is_wild(float part) { return !(std::abs(part) < kLargestPart); }

void find_wild_samples(std::span<const Sample> samples, std::vector<SampleRange>& found) {
  const std::span parts(reinterpret_cast<const float*>(samples.data()), 2 * samples.size());
  int any = 0;
  for (const float part : parts) any |= static_cast<int>(is_wild(part));
  if (any == 0) return;
  for (size_t i = 0; i < samples.size(); ++i) {
    if (is_wild(samples[i].real()) || is_wild(samples[i].imag())) {
      found.push_back({static_cast<int64_t>(i), 1});
    }
  }
}

// No receiver's filter passes a lone sample so far over its neighbours, so it is a damaged number.
// Left in, it would drown its unit's noise.
void find_glitches(std::span<const Sample> samples, std::vector<SampleRange>& found) {
  const auto* parts = reinterpret_cast<const float*>(samples.data());
  const auto size = [parts](int64_t i) {
    return std::abs(parts[2 * i]) + std::abs(parts[2 * i + 1]);
  };
  const auto stands_out = [](float own, float around) {
    return static_cast<int>(around > 0) & static_cast<int>(own > kGlitchRatio * around);
  };
  const int64_t count = std::ssize(samples);
  if (count < 5) return;
  const auto check = [&](int64_t first, int64_t end) {
    for (int64_t i = first; i < end; ++i) {
      const int64_t from = std::clamp<int64_t>(i - 2, 0, count - 5);
      float around = 0;
      for (int64_t other = from; other < from + 5; ++other) around += other == i ? 0 : size(other);
      if (stands_out(size(i), around) != 0) found.push_back({i, 1});
    }
  };
  int any = 0;
  for (int64_t i = 2; i < count - 2; ++i) {
    any |= stands_out(size(i), size(i - 2) + size(i - 1) + size(i + 1) + size(i + 2));
  }
  check(0, any != 0 ? count - 2 : 2);
  check(count - 2, count);
}

// Long runs of zero. In unsigned samples a recorder may fill with the lowest code or the middle
// one, so there a run of any value counts.
void find_silences(std::span<const Sample> block, bool any_value, bool after_masked,
                   std::vector<SampleRange>& found) {
  const Sample* samples = block.data();
  const int64_t count = std::ssize(block);
  for (int64_t probe = 0; probe < count;) {
    const Sample value = samples[probe];
    int64_t first = probe;
    int64_t end = probe + 1;
    if (any_value || value == Sample{}) {
      while (first > 0 && samples[first - 1] == value) --first;
      while (end < count && samples[end] == value) ++end;
    }
    const bool goes_on = after_masked && first == 0 && end > 1;
    if (goes_on || end - first >= kShortestSilence) found.push_back({first, end - first});
    probe = end + kShortestSilence - 1;
  }
}

class ExtentReader : public StreamReader {
 public:
  ExtentReader(const Layout& layout, const Stream& stream, SampleRange range)
      : layout_(layout),
        stream_(stream),
        extents_(layout.segments.at(static_cast<size_t>(stream.segment)).extents),
        place_(range.first),
        left_(range.count),
        given_(range.first),
        mirrored_(layout.mirrored != layout.tuning_of(stream.channel).mirrored) {}

  SampleBlock next() override {
    const int64_t fresh = std::min(left_, kBlockSamples);
    left_ -= fresh;
    samples_.resize(held_.size() + static_cast<size_t>(fresh));
    SampleBlock block;
    if (samples_.empty()) return block;
    std::ranges::copy(held_, samples_.begin());
    for (int64_t filled = std::ssize(held_); filled < std::ssize(samples_);) {
      filled += fill(filled, block.masked);
    }

    const SampleType::Number number = layout_.type.number;
    if (number == SampleType::Number::kFloat) {
      find_wild_samples(samples_, block.masked);
      find_glitches(samples_, block.masked);
    }
    find_silences(samples_, number == SampleType::Number::kUnsigned, ended_masked_, block.masked);
    join_ranges(block.masked);
    const int64_t masked_end = block.masked.empty() ? 0 : block.masked.back().end();
    ended_masked_ = masked_end == std::ssize(samples_);
    hold_last_run(masked_end);
    block.samples = samples_;
    correct();
    given_ += std::ssize(samples_);
    for (const SampleRange& range : block.masked) {
      std::fill_n(samples_.begin() + range.first, range.count, Sample{});
    }
    return block;
  }

 private:
  // Reads from one extent, and gives the number of samples.
  int64_t fill(int64_t first, std::vector<SampleRange>& masked) {
    for (; place_ >= extents_.front().samples; extents_ = extents_.subspan(1)) {
      place_ -= extents_.front().samples;
    }
    const Extent& extent = extents_.front();
    const int64_t wanted = std::min(extent.samples - place_, std::ssize(samples_) - first);
    const auto into =
        std::span(samples_).subspan(static_cast<size_t>(first), static_cast<size_t>(wanted));
    SampleDecoder::Decoded done{wanted, true};
    if (extent.source != nullptr) {
      done = layout_.decoder ? layout_.decoder->decode(stream_, extent.offset + place_, into)
                             : SampleDecoder::Decoded{convert(extent, into), false};
    }
    CHIRPGRID_ASSERT(done.samples > 0);
    if (done.lost) {
      std::fill_n(into.begin(), done.samples, Sample{});
      masked.push_back({first, done.samples});
    }
    place_ += done.samples;
    return done.samples;
  }

  int64_t convert(const Extent& extent, std::span<Sample> into) {
    const int64_t stride = layout_.stride_bytes;
    const int64_t count = std::min(std::ssize(into), kMaxReadBytes / stride + 1);
    bytes_.resize(static_cast<size_t>((count - 1) * stride + layout_.type.size_bytes()));
    extent.source->read(extent.offset + stream_.channel * extent.channel_stride_bytes +
                            place_ * stride + layout_.polarisation_offset(stream_.polarisation),
                        bytes_);
    convert_samples(layout_.type, bytes_.data(), stride, into.first(static_cast<size_t>(count)));
    return count;
  }

  // Equal samples at the end may be the start of a silence, so they wait for the next block.
  void hold_last_run(int64_t masked_end) {
    const int64_t count = std::ssize(samples_);
    const int64_t earliest = left_ == 0 ? count : std::max(masked_end, count - kShortestSilence);
    int64_t first = count;
    while (first > earliest && samples_[first - 1] == samples_.back()) --first;
    held_.assign(samples_.begin() + first, samples_.end());
    samples_.resize(first);
  }

  void correct() {
    if (layout_.zero_level != 0) {
      const Sample zero(layout_.zero_level, layout_.type.is_complex ? layout_.zero_level : 0);
      for (Sample& sample : samples_) sample -= zero;
    }
    if (layout_.swapped) {
      for (Sample& sample : samples_) sample = {sample.imag(), sample.real()};
    }
    if (mirrored_ && layout_.type.is_complex) {
      for (Sample& sample : samples_) sample = std::conj(sample);
    } else if (mirrored_) {  // A shift by half the rate puts the band's mirror image in its place.
      for (size_t i = 1 - given_ % 2; i < samples_.size(); i += 2)
        samples_[i] = -samples_[i].real();
    }
  }

  const Layout& layout_;
  Stream stream_;
  std::span<const Extent> extents_;  // Those not yet passed.
  int64_t place_;                    // Of the next sample, from the start of the first of them.
  int64_t left_;
  int64_t given_;  // The place in the stream of the next block.
  bool mirrored_;
  bool ended_masked_ = false;
  std::vector<char> bytes_;
  std::vector<Sample> samples_;
  std::vector<Sample> held_;
};

}  // namespace

void join_ranges(std::vector<SampleRange>& ranges) {
  std::ranges::sort(ranges, {}, &SampleRange::first);
  std::vector<SampleRange> joined;
  for (const SampleRange& range : ranges) {
    if (joined.empty() || range.first > joined.back().end()) joined.push_back(range);
    joined.back().count = std::max(joined.back().end(), range.end()) - joined.back().first;
  }
  ranges = std::move(joined);
}

std::unique_ptr<StreamReader> make_stream_reader(const Layout& layout, const Stream& stream,
                                                 SampleRange range) {
  if (range.first < 0 || range.count < 0 || range.end() > stream.samples) {
    throw std::out_of_range("a range of samples lies outside its stream");
  }
  return std::make_unique<ExtentReader>(layout, stream, range);
}

}  // namespace chirpgrid::recordings
