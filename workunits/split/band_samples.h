#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "workunits/dsp/filters/packet.h"
#include "workunits/recordings/stream.h"
#include "workunits/split/mask_tally.h"
#include "workunits/split/scratch_file.h"

namespace chirpgrid {

// One band's samples for one unit.
class BandSamples {
 public:
  void load(const ScratchFile& scratch, int band, SampleRange frames, MaskedShares masked);

  // Gives the samples at a scale that brings the usual packet's largest part to 1, and returns the
  // gain that does so. A packet that is 100 dB over that is turned down to it.
  double unpack(std::vector<std::complex<float>>& samples) const;
  // Replaces the samples by others of that scale. Gaps stay.
  void pack(std::span<const std::complex<float>> samples, double gain);

  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] bool silent() const { return gain_ == 0; }
  // It brings the largest part to 1.
  [[nodiscard]] double gain() const { return gain_; }
  // Where whole packets are silent, in order and apart.
  [[nodiscard]] const std::vector<SampleRange>& gaps() const { return gaps_; }
  [[nodiscard]] bool touches_gap(SampleRange range) const;
  // Of each sample's noise, however short the mask. Empty if nothing was masked.
  [[nodiscard]] std::span<const float> masked_shares() const {
    return masked_ ? std::span(*masked_) : std::span<const float>();
  }

  // Sample i is frame i + lead() of these. All others are zero, from kSilentPackets before the
  // first packet to as many after the last.
  [[nodiscard]] const Packet* packets() const { return &packets_[kSilentPackets]; }
  [[nodiscard]] int64_t lead() const { return lead_; }
  static constexpr int64_t kSilentPackets = 256;

 private:
  [[nodiscard]] int64_t recorded_packets() const {
    return (lead_ + size_ + kPacketFrames - 1) / kPacketFrames;
  }
  void measure_gain();

  std::vector<Packet> packets_;
  int64_t lead_ = 0;
  int64_t size_ = 0;
  float gain_ = 0;
  std::vector<SampleRange> gaps_;
  MaskedShares masked_;
};

}  // namespace chirpgrid
