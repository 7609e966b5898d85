#include "workunits/seti/exact/pulses.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/assert.h"

namespace chirpgrid {

void PulseFolder::fold_base(const Chunk& chunk, Period period) {
  CHIRPGRID_ASSERT(period.row_start(period.base_folds - 1) + period.profile_length() <=
                   chunk.length());
  profile_.assign(period.profile_length(), 0);
  const double cap = chunk.plan.rule.pulse_power_cap * chunk.mean;
  for (uint32_t row = 0; row < period.base_folds; ++row) {
    const double* powers = &chunk.powers[period.row_start(row)];
    for (size_t i = 0; i < profile_.size(); ++i) profile_[i] += std::min(powers[i], cap);
  }
}

void PulseFolder::fold_in_half() {
  const size_t length = profile_.size() / 2;
  const size_t second_half = profile_.size() - length;
  for (size_t i = 0; i < length; ++i) profile_[i] += profile_[second_half + i];
  profile_.resize(length);
}

std::vector<FoldPeak> PulseFolder::fold(const Chunk& chunk, Period period) {
  std::vector<FoldPeak> peaks(fold_levels(chunk.length()));
  fold_base(chunk, period);
  double mean = chunk.mean;
  if (chunk.plan.rule.levels_profiles) {
    const double covered = 1.0 * period.base_folds * period.profile_length();
    mean *= profile_baseline(std::reduce(profile_.begin(), profile_.end()) / covered / chunk.mean,
                             chunk.length());
  }
  for (uint32_t level = 0; level < peaks.size(); ++level) {
    if (level > 0) fold_in_half();
    const uint32_t summed = period.base_folds << level;
    const auto length = static_cast<uint32_t>(profile_.size());
    double& threshold = thresholds_[uint64_t{summed} << 32 | length];
    if (threshold == 0) threshold = fold_threshold(chunk.plan.pulses.threshold, summed, length);
    peaks[level] = {period, level, std::ranges::max(profile_) / mean, threshold};
  }
  return peaks;
}

v1::SetiRecord PulseFolder::detection(const Chunk& chunk, const FoldPeak& peak) {
  const uint32_t middle = chunk.first_spectrum + chunk.length() / 2;
  v1::SetiRecord detection =
      locate_detection(chunk.plan, v1::Detection::PULSE, chunk.place,
                       spectrum_time_s(chunk.plan, chunk.place.pair, middle));
  detection.mutable_fold()->set_base_folds(peak.period.base_folds);
  detection.mutable_fold()->set_period_steps(peak.period.steps);
  detection.mutable_fold()->set_level(peak.level);

  const double summed = peak.samples_summed();
  detection.set_peak_power(peak.height / summed - 1);
  detection.set_mean_power(chunk.mean);
  detection.set_score(peak.score());
  detection.set_snr((peak.height - summed) / std::sqrt(summed));
  detection.set_snr_threshold((peak.threshold - summed) / std::sqrt(summed));
  detection.set_period_s(1.0 * peak.period.steps / ((peak.period.base_folds - 1) << peak.level) *
                         chunk.spectrum_s());

  fold_base(chunk, peak.period);
  for (uint32_t level = 0; level < peak.level; ++level) fold_in_half();
  detection.set_profile_length(static_cast<uint32_t>(profile_.size()));
  if (profile_.size() < chunk.plan.pulses.max_profile_length) {
    const auto [least, most] = std::ranges::minmax(profile_);
    for (const double value : profile_) {
      const double share = most > least ? (value - least) / (most - least) : 0;
      detection.mutable_profile()->push_back(static_cast<char>(static_cast<uint8_t>(255 * share)));
    }
  }
  return detection;
}

}  // namespace chirpgrid
