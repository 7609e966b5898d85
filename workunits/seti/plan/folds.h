// The geometry and thresholds of the pulse search's folds. Folding cuts a series into stretches of
// one trial period and adds them up, so that pulses of that period pile up in the resulting profile
// while noise averages out.

#ifdef __cplusplus
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "workunits/kernel_dialect.h"
#include "workunits/seti/plan/statistics.h"

namespace chirpgrid {
#endif

CHIRPGRID_CONSTANT uint32_t kMinBaseFolds = 3;
CHIRPGRID_CONSTANT uint32_t kMaxBaseFolds = 5;

// The periods of one base_folds are tried from longest_steps down to shortest_steps.
CHIRPGRID_HOST_DEVICE constexpr uint32_t longest_steps(uint32_t chunk_length, uint32_t base_folds) {
  return chunk_length * (base_folds - 1) / base_folds;
}
CHIRPGRID_HOST_DEVICE constexpr uint32_t shortest_steps(uint32_t chunk_length,
                                                        uint32_t base_folds) {
  return chunk_length * (base_folds - 1) / (base_folds + 1) + 1;
}

// Where the row-th of a Period's base_folds summed stretches starts in the chunk.
CHIRPGRID_HOST_DEVICE constexpr uint32_t fold_row_start(uint32_t base_folds, uint32_t steps,
                                                        uint32_t row) {
  return (2 * row * steps + base_folds - 1) / (2 * (base_folds - 1));
}

#ifdef __cplusplus
// Additions and comparisons for all the folds of a chunk.
inline constexpr double kPulseOperationsPerLengthSquared = 0.6;

// A trial period of steps / (base_folds - 1) spectra. At level 0 its profile has profile_length()
// values, each a sum of base_folds samples. Each further level folds the last profile in half:
// next[i] = last[i] + last[i + (length + 1) / 2], for i < length / 2.
struct Period {
  uint32_t base_folds = 0;
  uint32_t steps = 0;

  [[nodiscard]] CHIRPGRID_HOST_DEVICE constexpr uint32_t profile_length() const {
    return steps / (base_folds - 1);
  }
  [[nodiscard]] CHIRPGRID_HOST_DEVICE constexpr uint32_t row_start(uint32_t row) const {
    return fold_row_start(base_folds, steps, row);
  }
  bool operator==(const Period&) const = default;
};

constexpr bool is_trial_period(uint32_t chunk_length, Period period) {
  return period.base_folds >= kMinBaseFolds && period.base_folds <= kMaxBaseFolds &&
         period.steps >= shortest_steps(chunk_length, period.base_folds) &&
         period.steps <= longest_steps(chunk_length, period.base_folds);
}

constexpr uint32_t fold_levels(uint32_t chunk_length) {
  const auto bits = static_cast<uint32_t>(std::bit_width(chunk_length));
  return bits > 5 ? bits - 4 : 1;
}

// All trial periods of a chunk, in the order of the search.
inline std::vector<Period> trial_periods(uint32_t chunk_length) {
  std::vector<Period> periods;
  for (uint32_t folds = kMinBaseFolds; folds <= kMaxBaseFolds; ++folds) {
    const uint32_t shortest = shortest_steps(chunk_length, folds);
    for (uint32_t steps = longest_steps(chunk_length, folds); steps >= shortest; --steps) {
      periods.push_back({folds, steps});
    }
  }
  return periods;
}

// What the peak of a profile, in units of the chunk's mean, must exceed: noise does so with a
// chance of exp(-pulse_threshold). It rises with profile_length.
CHIRPGRID_HOST_DEVICE inline double fold_threshold(double pulse_threshold, uint32_t samples_summed,
                                                   uint32_t profile_length) {
  const double n = samples_summed;
  const double log_gamma_of_n = log_gamma(n);
  const double wanted = -pulse_threshold - std::log(static_cast<double>(profile_length));
  // SETI@home's loose Newton iteration, step for step: its error shows in the results.
  double x = n + 0.75 - wanted * std::sqrt(n);
  double miss = log_gamma_q(n, x, log_gamma_of_n) - wanted;
  for (int step = 0; step < 100; ++step) {
    const double rise =
        log_gamma_q(n, x + 0.1, log_gamma_of_n) - log_gamma_q(n, x - 0.1, log_gamma_of_n);
    x -= miss / (rise / 0.2);
    miss = log_gamma_q(n, x, log_gamma_of_n) - wanted;
    if (std::fabs(miss) < 1e-4 * std::fabs(wanted)) break;
  }
  return x;
}

}  // namespace chirpgrid
#endif
