#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include "workunits/dsp/filters/block_filter.h"
#include "workunits/split/band_samples.h"
#include "workunits/split/whitening.h"

namespace chirpgrid {

// A unit's samples, with noise of power 1 throughout. They are made and rounded in runs that fit
// the cache, which is quicker than keeping them.
class WhitenedUnit {
 public:
  // The filter and the band must outlive this. Past the band's end, the unit is made-up noise.
  WhitenedUnit(const split::BlockFilter& filter, const BandSamples& band,
               const Whitening& whitening, int64_t size, uint64_t seed);

  // The data of a COMPLEX_INT8 unit whose base frequency is the band's lower edge.
  [[nodiscard]] std::string quantise() const;

 private:
  void filter_frames(int64_t first_frame, uint64_t seeds, split::ComplexX8* work,
                     std::complex<float>* out) const;

  const split::BlockFilter& filter_;
  const BandSamples& band_;
  int64_t size_;
  uint64_t seed_;
  split::BlockFilter::Response response_;
  std::vector<SampleRange> made_up_;
  std::vector<Packet> lost_noise_;
  split::BlockFilter::Response lost_noise_response_;
};

}  // namespace chirpgrid
