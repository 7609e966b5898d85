// The split's transforms, for the instruction set that the machine has.

#pragma once

#include <span>

#include "workunits/dsp/filters/block_filter.h"
#include "workunits/dsp/filters/octet.h"
#include "workunits/dsp/filters/octet_fft.h"
#include "workunits/dsp/filters/packet.h"

namespace chirpgrid::split {

inline constexpr int kFramesAtOnce = kMostOctetsAtOnce * kOctetLanes;

// Transforms kFramesAtOnce frames, which are PartRows of this stride. `out` takes
// kMostOctetsAtOnce * stride octets, in an order that only pack_frames knows.
void transform_frames(const OctetFft& fft, const float* parts, ptrdiff_t stride, Octet* out);

// Packs bin places[b] of a packet's transformed frames into out[b * out_stride].
struct FramePacking {
  const Octet* frames;  // The outputs of transform_frames, one after the other.
  ptrdiff_t stride;
  std::span<const int> places;
  Packet* out;
  ptrdiff_t out_stride;
};
void pack_frames(const FramePacking& job);

// Adds the powers of each spectrum to its sums, which are in the order of the FFT's places.
struct PowerSpectra {
  struct Spectrum {
    size_t first_frame;  // Of the packets. It is a multiple of kOctetLanes, as is the FFT's length.
    float* sums;
  };
  const OctetFft& fft;
  const float* window;
  const Packet* packets;
  float gain;
  std::span<const Spectrum> spectra;
  Octet* work;  // kMostOctetsAtOnce for each bin.
};
void add_power_spectra(const PowerSpectra& job);

void filter_blocks(const OctetFft& fft, const Octet* twiddles, const BlockFilter::Job& job);

}  // namespace chirpgrid::split
