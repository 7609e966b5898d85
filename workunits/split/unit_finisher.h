// From a band's samples to a unit's: whitened, with gaps filled, in 8 bits.

#pragma once

#include <string>
#include <vector>

#include "workunits/split/band_samples.h"
#include "workunits/split/block_filter.h"
#include "workunits/split/layout.h"
#include "workunits/split/noise_survey.h"

namespace chirpgrid {

// What one thread needs for a unit.
struct UnitWork {
  UnitPlace place;
  BandSamples band;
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
  const StreamLayout& layout_;
  NoiseSurveyor surveyor_;
  std::vector<float> filter_gains_;
  split::BlockFilter filter_;
};

}  // namespace chirpgrid
