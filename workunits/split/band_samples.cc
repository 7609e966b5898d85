#include "workunits/split/band_samples.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "workunits/dsp/clean/statistics.h"

namespace chirpgrid {
namespace {

constexpr float kLargestPart = std::numeric_limits<int16_t>::max();
// Cutting out anything louder would leave its rounding errors above the noise.
constexpr float kLoudestPacket = 1e5;

}  // namespace

void BandSamples::load(const ScratchFile& scratch, int band, SampleRange frames,
                       MaskedShares masked) {
  masked_ = std::move(masked);
  lead_ = frames.first % kPacketFrames;
  size_ = frames.count;
  const int64_t count = recorded_packets();
  packets_.resize(count + 2 * kSilentPackets);
  const std::span recorded = std::span(packets_).subspan(kSilentPackets, count);
  scratch.read_band(band, frames.first / kPacketFrames, recorded);
  const int64_t trail = count * kPacketFrames - lead_ - size_;
  std::ranges::fill(std::span(recorded.front().parts).first(2 * lead_), 0);
  std::ranges::fill(std::span(recorded.back().parts).last(2 * trail), 0);
  std::ranges::fill(std::span(packets_).last(kSilentPackets), Packet{});

  gaps_.clear();
  for (int64_t i = 0; i < count; ++i) {
    if (recorded[i].scale > 0) continue;
    const int64_t first = std::max<int64_t>(i * kPacketFrames - lead_, 0);
    if (gaps_.empty() || gaps_.back().end() != first) gaps_.push_back({first, 0});
    gaps_.back().count = std::min((i + 1) * kPacketFrames - lead_, size_) - gaps_.back().first;
  }
  measure_gain();
}

void BandSamples::measure_gain() {
  const float largest_scale = std::ranges::max(packets_, {}, &Packet::scale).scale;
  gain_ = largest_scale > 0 ? 1 / (largest_scale * kLargestPart) : 0;
}

double BandSamples::unpack(std::vector<std::complex<float>>& samples) const {
  std::vector<float> scales;
  for (int64_t i = 0; i < recorded_packets(); ++i) {
    if (packets()[i].scale > 0) scales.push_back(packets()[i].scale);
  }
  const float usual_scale = clean::median_of(scales);
  samples.resize(size_);
  for (int64_t i = 0; i < recorded_packets(); ++i) {
    const Packet& packet = packets()[i];
    const float scale = std::min(packet.scale / usual_scale, kLoudestPacket) / kLargestPart;
    const int64_t first = std::max(i * kPacketFrames, lead_);
    const int64_t parts = 2 * (std::min((i + 1) * kPacketFrames, lead_ + size_) - first);
    const int16_t* in = &packet.parts[2 * (first - i * kPacketFrames)];
    auto* out = reinterpret_cast<float*>(&samples[first - lead_]);
    for (int64_t part = 0; part < parts; ++part) out[part] = static_cast<float>(in[part]) * scale;
  }
  return 1 / (static_cast<double>(usual_scale) * kLargestPart);
}

void BandSamples::pack(std::span<const std::complex<float>> samples, double gain) {
  for (int64_t i = 0; i < recorded_packets(); ++i) {
    Packet& packet = packets_[kSilentPackets + i];
    if (packet.scale == 0) continue;
    const int64_t first = std::max(i * kPacketFrames, lead_);
    const std::span parts(reinterpret_cast<const float*>(&samples[first - lead_]),
                          2 * (std::min((i + 1) * kPacketFrames, lead_ + size_) - first));
    float largest = std::numeric_limits<float>::epsilon();
    for (const float part : parts) largest = std::max(largest, std::abs(part));
    int16_t* out = &packet.parts[2 * (first - i * kPacketFrames)];
    for (const float part : parts) {
      *out++ = static_cast<int16_t>(part * (kLargestPart / largest) + std::copysign(0.49F, part));
    }
    packet.scale = static_cast<float>(largest / gain / kLargestPart);
  }
  measure_gain();
}

bool BandSamples::touches_gap(SampleRange range) const {
  const auto gap = std::ranges::upper_bound(gaps_, range.first, {}, &SampleRange::end);
  return gap != gaps_.end() && gap->first < range.end();
}

}  // namespace chirpgrid
