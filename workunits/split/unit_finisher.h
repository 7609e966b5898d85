// From a band's samples to a unit's: whitened, with gaps filled, in 8 bits.

#pragma once

#include <complex>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "workunits/split/band_samples.h"
#include "workunits/split/layout.h"
#include "workunits/split/noise_survey.h"
#include "workunits/split/octet_fft.h"
#include "workunits/split/whitening.h"

namespace chirpgrid {

// What one thread needs for a unit.
struct UnitWork {
  UnitPlace place;
  BandSamples band;
  std::vector<std::complex<float>> whitened;
  std::string data;  // Empty if the band was silent.
};

// It does not change, so threads may share it.
class UnitFinisher {
 public:
  // The layout must outlive this.
  explicit UnitFinisher(const StreamLayout& layout);

  // Sets work.data. `stream_power` is the mean power of the filter bank's input meanwhile.
  void finish(UnitWork& work, double stream_power) const;

 private:
  void whiten(const Whitening& whitening, uint64_t seed, UnitWork& work) const;
  void restore_masked_noise(const Whitening& whitening, std::mt19937_64& random,
                            UnitWork& work) const;

  const StreamLayout& layout_;
  NoiseSurveyor surveyor_;
  std::vector<float> filter_gains_;
  split::BlockFilter filter_;
};

}  // namespace chirpgrid
