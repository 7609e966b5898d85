// Convolution by overlapping blocks, two at a time, with noise added where it is asked for.

#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "workunits/dsp/filters/octet.h"
#include "workunits/dsp/filters/octet_fft.h"
#include "workunits/dsp/filters/packet.h"

namespace chirpgrid::split {

// It does not change, so threads may share it.
class BlockFilter {
 public:
  static constexpr int kLength = 4096;
  static constexpr int kMargin = 512;  // This much of each end of a block is thrown away.
  static constexpr int kBlockYield = kLength - 2 * kMargin;
  static constexpr int kJobYield = kMostOctetsAtOnce * kBlockYield;
  static constexpr int kJobInput = kJobYield + 2 * kMargin;
  // A gain in steps this short makes no sidebands to speak of.
  static constexpr int kScaleRun = 16;
  static constexpr int kOctets = kLength / kOctetLanes;
  static constexpr int kWorkOctets = kMostOctetsAtOnce * (kOctets + kOctetLanes);

  struct Response {
    std::vector<Octet> bins;  // The gains are the real parts, and the fills the imaginary ones.
    std::array<bool, kOctetLanes> fills_eighth{};  // Of the band. Most need no noise.
  };

  struct Job {
    const Packet* packets;  // kJobInput samples.
    const float* scales;    // For each kScaleRun of them, in place of the packets' own.
    const Response& response;
    std::array<uint32_t, kMostOctetsAtOnce> seeds;  // Each gives its own noise.
    Octet* work;                                    // kWorkOctets of them.
    std::complex<float>* out;                       // The input's middle kJobYield samples.
  };

  BlockFilter();

  // For each bin from -0.5 of the rate on: its gain in amplitude, and the amplitude of the noise to
  // add, which is 1 for a power of 1.
  [[nodiscard]] Response arrange(std::span<const float> gains, std::span<const float> fills) const;
  void run(const Job& job) const;

 private:
  OctetFft fft_;
  std::vector<Octet> twiddles_;
};

}  // namespace chirpgrid::split
