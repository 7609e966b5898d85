#pragma once

#include <span>

#include "workunits/seti/exact/findings.h"
#include "workunits/seti/exact/gaussians.h"
#include "workunits/seti/exact/peaks.h"
#include "workunits/seti/exact/pulses.h"

namespace chirpgrid {

// Decides one piece of a pair at a time, and enters what it holds in the findings.
class Judge {
 public:
  // Detections must be judged in plan order. Best signals need not be.
  enum class Scope { kDetectionsAndBest, kBestOnly };

  Judge(const Plan& plan, Findings& findings, PulseFolder& folder, Scope scope)
      : plan_(plan), findings_(findings), folder_(folder), scope_(scope) {}

  void peaks(const SpectrumPeaks& spectrum);
  void gaussians(const GaussianSeries& series, uint32_t pair, uint32_t bin);
  // `folds` are in the order of the search, and include the one that the chunk reports, if any.
  void pulses(const Chunk& chunk, std::span<const FoldPeak> folds);

  // Every search of a pair, with no screen before it.
  void whole_pair(PairPowers& powers);

 private:
  void report(const v1::SetiRecord& detection);
  void whole_chunk(const Chunk& chunk, std::span<const Period> periods);

  const Plan& plan_;
  Findings& findings_;
  PulseFolder& folder_;
  Scope scope_;
};

// The whole search in float64. It is slow, and is what every engine is tested against.
v1::Result search_exactly(const PreparedUnit& unit);

}  // namespace chirpgrid
