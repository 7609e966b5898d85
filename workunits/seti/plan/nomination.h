// What passes between an engine, which screens in low precision and decides nothing, and the
// float64 code that confirms.

#pragma once

#include <cstdint>
#include <vector>

#include "workunits/seti/plan/folds.h"

namespace chirpgrid {

namespace v1 {
enum Detection_Type : int;  // NOLINT(readability-identifier-naming)
}

inline constexpr double kLeastBestGaussianScore = -12;

// The scores to beat to become a best signal. Each is that of a record which is eligible for it.
struct BestSoFar {
  double spike = 0;
  double autocorrelation = 0;
  double gaussian = kLeastBestGaussianScore;
  double pulse = 0;  // At least PulsePlan::best_score_threshold.
  bool gaussian_fitted = false;
  bool gaussian_reported = false;  // From then on, only reported fits can become the best.
};

// A place where there may be a detection or a new best signal. Order and repeats do not matter.
//
// An engine may leave out a mere contender for best spike, autocorrelation or pulse whose `high` is
// under another nomination's `low`. Not so for Gaussians: the other might not be eligible.
// Under the strongest rule it may also leave out what a sure detection beats in its cell, anywhere
// in the unit: see Plan::sure_score.
struct Nomination {
  // This is v1::Detection::Type. Kernels cannot include its header, so its values have names here.
  using Type = v1::Detection_Type;
  // Every search of the pair, for when a screen cannot tell. It has no value.
  static constexpr Type kWholePair{0};
  // `bin` in the spectrum `position`. The value is its power over the spectrum's mean. Each bin
  // that may pass the threshold must be nominated, not only the strongest.
  static constexpr Type kSpike{1};
  // The strongest lag, `bin`, of the spectrum `position`. The value is its normalised power.
  static constexpr Type kAutocorrelation{2};
  // The fit at `position` in the series of `bin`. The value is its score.
  static constexpr Type kGaussian{3};
  // `period` in the chunk `position` of `bin`. The value is the largest score of its levels.
  static constexpr Type kPulse{4};
  // The chunk `position` of `bin`. The value is its largest power over its mean. Under the
  // strongest rule, `low` is 0 unless the chunk surely holds a triplet.
  static constexpr Type kTriplet{5};
  // While !gaussian_fitted, each series that may pass the Gaussians' power threshold is nominated
  // as a Gaussian with this position and no value.
  static constexpr uint32_t kWholeSeries = UINT32_MAX;

  Type type = kWholePair;
  bool may_be_reported = true;  // Otherwise it only contends for best signal.
  uint32_t pair = 0;
  uint32_t bin = 0;
  uint32_t position = 0;
  Period period;
  // The true value lies in here, or the device is faulty.
  float low = 0;
  float high = 0;

  [[nodiscard]] bool is_whole_series() const {
    return type == kGaussian && position == kWholeSeries;
  }
};

// An engine's answer for a range of pairs.
struct Screening {
  std::vector<Nomination> nominations;
  std::vector<uint8_t> trace;  // A byte for each pair.
  // Nominations were lost, so the range must be screened again in parts. The trace still holds.
  bool buffer_full = false;
};

}  // namespace chirpgrid
