// The split's transforms, for the instruction set that the machine has.

#pragma once

#include <span>

#include "workunits/dsp/filters/block_filter.h"
#include "workunits/dsp/filters/lane_group.h"
#include "workunits/dsp/filters/packet.h"
#include "workunits/dsp/lane_fft.h"

namespace chirpgrid::split {

inline constexpr int kFramesAtOnce = kMostGroupsAtOnce * kGroupLanes;

// Transforms kFramesAtOnce frames, which are PartRows of this stride. `out` takes
// kMostGroupsAtOnce * stride groups, in an order that only pack_frames knows.
void transform_frames(const LaneFft& fft, const float* parts, ptrdiff_t stride, ComplexX8* out);

// Packs bin places[b] of a packet's transformed frames into out[b * out_stride].
struct FramePacking {
  const ComplexX8* frames;  // The outputs of transform_frames, one after the other.
  ptrdiff_t stride;
  std::span<const int> places;
  Packet* out;
  ptrdiff_t out_stride;
};
void pack_frames(const FramePacking& job);

// Adds the powers of each spectrum to its sums, which are in the order of the FFT's places.
struct PowerSpectra {
  struct Spectrum {
    size_t first_frame;  // Of the packets. It is a multiple of kGroupLanes, as is the FFT's length.
    float* sums;
  };
  const LaneFft& fft;
  const float* window;
  const Packet* packets;
  float gain;
  std::span<const Spectrum> spectra;
  ComplexX8* work;  // kMostGroupsAtOnce for each bin.
};
void add_power_spectra(const PowerSpectra& job);

void filter_blocks(const LaneFft& fft, const ComplexX8* twiddles, const BlockFilter::Job& job);

}  // namespace chirpgrid::split
