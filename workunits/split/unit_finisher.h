// From a band's samples to a unit's: cleaned, whitened, with gaps filled, in 8 bits.

#pragma once

#include <string>
#include <vector>

#include "workunits/dsp/clean/clean.h"
#include "workunits/dsp/filters/block_filter.h"
#include "workunits/dsp/filters/edge_lift.h"
#include "workunits/split/band_samples.h"
#include "workunits/split/layout.h"
#include "workunits/split/noise_survey.h"

namespace chirpgrid {

// What one thread needs for a unit.
struct UnitWorkspace {
  // While it cleans a band that is full of interference.
  static int64_t most_bytes(const StreamLayout& layout) {
    return 80 * int64_t{layout.unit_samples};
  }

  UnitPlace place;
  BandSamples band;
  std::vector<clean::Sample> unpacked;  // These two only keep their memory for the next unit.
  clean::Spectrogram screen;
};

struct FinishedUnit {
  static int64_t most_bytes(const StreamLayout& layout) { return 6 * int64_t{layout.unit_samples}; }

  std::string data;       // Empty if the band was silent.
  v1::Cleaning cleaning;  // These three as in SplitUnit.
  std::string recorded;
  std::vector<SampleRange> gaps;
};

// It does not change, so threads may share it.
class UnitFinisher {
 public:
  // The layout must outlive this.
  explicit UnitFinisher(const StreamLayout& layout);

  // `stream_power` is the usual power of the filter bank's input meanwhile.
  FinishedUnit finish(UnitWorkspace& work, double stream_power) const;

 private:
  struct BandShape {
    BandShape(const StreamLayout& layout, std::vector<float> filter_gains);

    std::vector<float> gains;
    NoiseSurveyor surveyor;
  };

  // Says whether it changed the samples.
  bool clean_unit(UnitWorkspace& work, clean::Band& band, double stream_power,
                  clean::BlindMap& blind, FinishedUnit& finished) const;

  const StreamLayout& layout_;
  EdgeLift lift_;
  BandShape as_filtered_;
  BandShape lifted_;
  split::BlockFilter filter_;
};

}  // namespace chirpgrid
