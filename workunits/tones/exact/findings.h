// What a search has found so far, from the nominations of its trials.

#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "workunits/tones/exact/path_meter.h"
#include "workunits/tones/plan/screening.h"

namespace chirpgrid::tones {

inline auto cell_of(const Path& path) {
  return std::tuple(path.fan(), path.drift() / kCellDrifts, path.point() / kCellPoints);
}

// How far a path's power stands over its own threshold's, which ranks paths of any width.
double rank_of(const Plan& plan, const Path& path);

// Adds the trials that follow those done. Says whether the engine's sums were within the margin of
// the exact ones: if not, the engine is faulty, and `result` is spoilt.
[[nodiscard]] bool confirm(const Plan& plan, PathMeter& meter, TrialRange trials,
                           const Screening& screening, v1::ToneResult& result);

}  // namespace chirpgrid::tones
