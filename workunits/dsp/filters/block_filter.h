// Convolution by overlap-save, two blocks at a time. It transforms a block, multiplies each bin by
// a gain, adds noise where that is asked for, and transforms back. The ends of the block have
// wrapped round, so they are thrown away.

#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "workunits/dsp/filters/lane_group.h"
#include "workunits/dsp/filters/packet.h"
#include "workunits/dsp/lane_fft.h"

namespace chirpgrid::split {

// It does not change, so threads may share it.
class BlockFilter {
 public:
  static constexpr int kLength = 4096;
  static constexpr int kMargin = 512;  // This much of each end of a block is thrown away.
  static constexpr int kBlockYield = kLength - 2 * kMargin;
  static constexpr int kJobYield = kMostGroupsAtOnce * kBlockYield;
  static constexpr int kJobInput = kJobYield + 2 * kMargin;
  // A gain in steps this short makes no sidebands to speak of.
  static constexpr int kScaleRun = 16;
  static constexpr int kGroups = kLength / kGroupLanes;
  static constexpr int kWorkGroups = kMostGroupsAtOnce * (kGroups + kGroupLanes);

  struct Response {
    std::vector<ComplexX8> bins;  // The gains are the real parts, and the fills the imaginary ones.
    std::array<bool, kGroupLanes> fills_eighth{};  // Of the band. Most need no noise.
  };

  struct Job {
    const Packet* packets;  // kJobInput samples.
    const float* scales;    // For each kScaleRun of them, in place of the packets' own.
    const Response& response;
    std::array<uint32_t, kMostGroupsAtOnce> seeds;  // Each gives its own noise.
    ComplexX8* work;                                // kWorkGroups of them.
    std::complex<float>* out;                       // The input's middle kJobYield samples.
  };

  BlockFilter();

  // For each bin from -0.5 of the rate on: its gain in amplitude, and the amplitude of the noise to
  // add, which is 1 for a power of 1.
  [[nodiscard]] Response arrange(std::span<const float> gains, std::span<const float> fills) const;
  void run(const Job& job) const;

 private:
  LaneFft fft_;
  std::vector<ComplexX8> twiddles_;
};

}  // namespace chirpgrid::split
