// What pure noise gives in a unit that is searched by the strongest rule.

#pragma once

#include <array>

#include "chirpgrid/v1/seti.pb.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {

// How many detections of a type noise gives in a unit's whole band, on average, at the plan's
// threshold. For Gaussians it is an upper bound. A follow-up makes each trial stand for several
// tracks.
double expected_false_alarms(const Plan& plan, v1::Detection::Type type, double tracks_a_trial = 1);

// Making one takes about as long as making the plan; asking it takes microseconds.
class NoiseModel {
 public:
  // The plan must outlive this.
  explicit NoiseModel(const Plan& plan, double tracks_a_trial = 1);

  // The chance that noise alone gives, somewhere in this many such units, a detection of this type
  // that is at least as strong.
  [[nodiscard]] double chance(const v1::SetiRecord& detection, double units) const;

 private:
  const Plan& plan_;
  std::array<double, v1::Detection::Type_ARRAYSIZE> false_alarms_{};
};

}  // namespace chirpgrid
