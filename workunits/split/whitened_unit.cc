#include "workunits/split/whitened_unit.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>

#include "workunits/dsp/filters/kernels.h"
#include "workunits/split/layout.h"

namespace chirpgrid {
namespace {

using split::BlockFilter;

constexpr int64_t kMarginPackets = BlockFilter::kMargin / kPacketFrames;
constexpr int64_t kJobPackets = BlockFilter::kJobInput / kPacketFrames;
static_assert(BandSamples::kSilentPackets >= kJobPackets);
using JobScales = std::array<float, BlockFilter::kJobInput / BlockFilter::kScaleRun>;

// The signs conjugate, as units must, and shift by half the rate.
constexpr float kUnitGain = kUnitNoiseSteps * std::numbers::sqrt2_v<float>;
constexpr std::array kUnitGains{kUnitGain, -kUnitGain, -kUnitGain, kUnitGain};

// It has a power of 1, and a magnitude under 4.1.
std::complex<float> gaussian_noise(std::mt19937_64& random) {
  const auto uniform = [&] { return static_cast<float>((random() >> 40) + 1) * 0x1p-24F; };
  const float magnitude = std::sqrt(-std::log(uniform()));
  return std::polar(magnitude, 2 * std::numbers::pi_v<float> * uniform());
}

// As much as each sample lost to masks, so that what is left of a signal stays. It lies in its
// packets as the band does, from kMarginPackets on. Empty if nothing was masked.
std::vector<Packet> noise_lost_to_masks(const BandSamples& band, uint64_t seed) {
  constexpr float kStep = 1.0F / 4096;
  const std::span<const float> shares = band.masked_shares();
  if (shares.empty()) return {};
  std::mt19937_64 random(seed);
  std::vector<Packet> packets(shares.size() / kPacketFrames + 2 * kJobPackets);
  for (int64_t i = 0; i < std::ssize(shares); ++i) {
    if (shares[i] == 0 || band.touches_gap({i, 1})) continue;  // Gaps are filled whole.
    const std::complex<float> steps = gaussian_noise(random) * (std::sqrt(shares[i]) / kStep);
    const int64_t frame = i + band.lead();
    Packet& packet = packets[kMarginPackets + frame / kPacketFrames];
    packet.scale = kStep;
    packet.parts[frame % kPacketFrames * 2] = static_cast<int16_t>(std::lrint(steps.real()));
    packet.parts[frame % kPacketFrames * 2 + 1] = static_cast<int16_t>(std::lrint(steps.imag()));
  }
  return packets;
}

// The frequencies that whitening has filled lost nothing to masks.
BlockFilter::Response response_for_lost_noise(const BlockFilter& filter,
                                              const Whitening& whitening) {
  std::vector<float> gains = whitening.fills;
  for (float& gain : gains) gain = std::sqrt(std::max(1 - gain * gain, 0.0F));
  return filter.arrange(gains, std::vector<float>(gains.size()));
}

// Zeros would lower the mean of a series, and so make its other powers look like pulses. The
// whitening filter fades in and out at the band's ends.
std::vector<SampleRange> ranges_to_make_up(const BandSamples& band, int64_t unit_samples) {
  const int64_t fade = std::min<int64_t>(64, band.size() / 256);
  std::vector<SampleRange> ranges = band.gaps();
  ranges.push_back({0, fade});
  ranges.push_back({band.size() - fade, unit_samples - band.size() + fade});
  return ranges;
}

JobScales scales_of(const Packet* packets, float gain) {
  JobScales scales;
  for (size_t i = 0; i < scales.size(); ++i) {
    scales[i] = packets[i * BlockFilter::kScaleRun / kPacketFrames].scale * gain;
  }
  return scales;
}

}  // namespace

WhitenedUnit::WhitenedUnit(const BlockFilter& filter, const BandSamples& band,
                           const Whitening& whitening, int64_t size, uint64_t seed)
    : filter_(filter),
      band_(band),
      size_(size),
      seed_(seed),
      response_(filter.arrange(whitening.gains, whitening.fills)),
      made_up_(ranges_to_make_up(band, size)),
      lost_noise_(noise_lost_to_masks(band, ~seed)) {
  if (!lost_noise_.empty()) lost_noise_response_ = response_for_lost_noise(filter, whitening);
}

void WhitenedUnit::filter_frames(int64_t first_frame, uint64_t seeds, split::ComplexX8* work,
                                 std::complex<float>* out) const {
  const Packet* packets = band_.packets() + first_frame / kPacketFrames - kMarginPackets;
  JobScales scales = scales_of(packets, static_cast<float>(band_.gain()));
  filter_.run({packets,
               scales.data(),
               response_,
               {static_cast<uint32_t>(seeds), static_cast<uint32_t>(seeds >> 32)},
               work,
               out});

  if (lost_noise_.empty()) return;
  packets = &lost_noise_[first_frame / kPacketFrames];
  scales = scales_of(packets, 1);
  if (std::ranges::max(scales) == 0) return;
  std::vector<std::complex<float>> noise(BlockFilter::kJobYield);
  filter_.run({packets, scales.data(), lost_noise_response_, {}, work, noise.data()});
  std::transform(noise.begin(), noise.end(), out, out, std::plus());
}

std::string WhitenedUnit::quantise() const {
  std::string data(2 * size_, '\0');
  std::mt19937_64 random(seed_);
  std::vector<split::ComplexX8> work(BlockFilter::kWorkGroups);
  // The filter keeps to the packets' borders, and the runs to the unit's. So the runs lag a packet
  // behind, and each starts with what the one before left over.
  const auto memory =
      hwy::AllocateAligned<std::complex<float>>(kPacketFrames + BlockFilter::kJobYield);
  std::complex<float>* const filtered = memory.get() + kPacketFrames;
  for (int64_t frame = 0; frame - kPacketFrames < size_; frame += BlockFilter::kJobYield) {
    if (frame < band_.lead() + band_.size()) filter_frames(frame, random(), work.data(), filtered);
    const int64_t first = std::max<int64_t>(frame - kPacketFrames, 0);
    const int64_t end = std::min(frame - kPacketFrames + BlockFilter::kJobYield, size_);
    const std::span run(filtered + (first + band_.lead() - frame), end - first);
    for (const SampleRange range : made_up_) {
      for (int64_t i = std::max(range.first, first); i < std::min(range.end(), end); ++i) {
        run[i - first] = gaussian_noise(random);
      }
    }
    split::round_to_bytes(split::parts_of(run), kUnitGains,
                          reinterpret_cast<int8_t*>(&data[2 * first]));
    std::copy_n(filtered + BlockFilter::kJobYield - kPacketFrames, kPacketFrames, memory.get());
  }
  return data;
}

}  // namespace chirpgrid
