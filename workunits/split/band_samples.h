#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "workunits/recordings/stream.h"
#include "workunits/split/mask_tally.h"
#include "workunits/split/packet.h"
#include "workunits/split/scratch_file.h"

namespace chirpgrid {

// One band's samples for one unit, scaled so that the largest part is 1.
class BandSamples {
 public:
  void load(const ScratchFile& scratch, int band, SampleRange frames, MaskedShares masked);

  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] bool silent() const { return gain_ == 0; }
  // What the filter bank's output was multiplied by.
  [[nodiscard]] double gain() const { return gain_; }
  // Where whole packets are silent, in order and apart.
  [[nodiscard]] const std::vector<SampleRange>& gaps() const { return gaps_; }
  [[nodiscard]] bool touches_gap(SampleRange range) const;
  // Of each sample's noise, however short the mask. Empty if nothing was masked.
  [[nodiscard]] std::span<const float> masked_shares() const {
    return masked_ ? std::span(*masked_) : std::span<const float>();
  }

  // Samples before 0 and from size() on are zero.
  void read(int64_t first, std::span<std::complex<float>> out) const;

 private:
  std::vector<Packet> packets_;
  int64_t skipped_ = 0;  // Of the first packet's samples.
  int64_t size_ = 0;
  float gain_ = 0;
  std::vector<SampleRange> gaps_;
  MaskedShares masked_;
};

}  // namespace chirpgrid
