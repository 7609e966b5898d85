// What the injection benchmark can measure. Each prints its figures, and those that have a target
// return whether it was met.

#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "tests/injection/campaign.h"
#include "tests/injection/hostile_band.h"
#include "tests/injection/trial.h"

namespace chirpgrid {

struct BenchRun {
  CampaignOptions campaign;
  int recordings = 0;
  uint32_t seed = 0;
  double false_alarms = SearchSettings().false_alarms;

  // A recording is the same however many others there are.
  [[nodiscard]] uint64_t seed_of(size_t recording) const {
    return (uint64_t{seed} << 32) + recording;
  }
};

struct InterferenceChoice {
  std::set<InterferenceKind> kinds;
  double strongest_db = 60;  // Over the noise of a sub-band.
};

bool measure_recovery(const BenchRun& run, const Trial& trial);
// The C/N0 at which half of all tones are found. It fails if that is over `target_hz`.
bool measure_depth(const BenchRun& run, const Trial& trial, double target_hz);
bool measure_false_alarms(const BenchRun& run, Trial trial);

// These two have no target of their own: their figures are for comparing builds.
void measure_pulses(const BenchRun& run, const Trial& trial);
void measure_triplets(const BenchRun& run, const Trial& trial);

bool measure_hostile_bands(const BenchRun& run, const Trial& trial,
                           const InterferenceChoice& choice);
bool measure_steady_bands(const BenchRun& run, const Trial& trial, InterferenceChoice choice);

// Each file whose name holds `only` is searched `run.recordings` times, with new tones each time.
bool measure_real_recordings(const BenchRun& run, double max_drift_hz_per_s,
                             const std::string& only);

}  // namespace chirpgrid
