// How far a float32 screen can be from the float64 answer. All engines loosen every test by these
// bounds, and the confirming code holds them to it.
//
// A bin of a spectrum is a sum of N terms. De-chirping, twiddle factors and rounding leave each
// term with a relative error. If those average under kTermError, the bin's amplitude is off by at
// most kTermError * sum|z| <= kTermError * sqrt(N * the spectrum's mean power). Errors add up in
// this way only where they line up, as those of one stage do under a strong carrier; in noise they
// are sqrt(N) times smaller. A signal's own bin, where all stages can line up, has kSumError
// besides. Everything below follows from this.
//
// The two constants rest on the least that OpenCL promises: sums and products rounded to nearest,
// so off by u = 6e-8 of themselves, quotients off by 2.5 ulp = 5 u, and roots by 3 ulp = 6 u. It
// promises nothing of a device's fast sine, so its kernels make phasors with sums and products.
//
//   A phasor                         5 u. That of CUDA has 7 u.
//   De-chirping, for every term      a phasor, 4 u for the phase, 1 u for the sample and 3 u for
//                                    the product: 13 u.
//   One stage, for half of them      a phasor, 4 u for turning it, and 5 u for the butterfly: 14 u.
//
// That averages 20 u, where kTermError allows 33 u. A signal's own bin after 20 stages has 153 u in
// amplitude and 306 u in power, where kSumError allows 500 u.

#ifdef __cplusplus
#pragma once

#include <cmath>
#include <cstdint>

#include "workunits/kernel_dialect.h"
#include "workunits/seti/plan/plan.h"
#include "workunits/seti/plan/reporting_rule.h"

namespace chirpgrid {
#endif

CHIRPGRID_CONSTANT float kTermError = 2e-6F;
// For float32 sums and quotients of powers. Long sums must be taken in a tree or in parts.
CHIRPGRID_CONSTANT float kSumError = 3e-5F;

struct Interval {
  float low;
  float high;
};

CHIRPGRID_HOST_DEVICE inline Interval interval(float low, float high) {
  const Interval both = {low, high};
  return both;
}

// The squares of amplitude - error...amplitude + error.
CHIRPGRID_HOST_DEVICE inline Interval squared_interval(float amplitude, float error) {
  const float low = fmax(amplitude - error, 0.0F);
  const float high = amplitude + error;
  return interval(low * low * (1 - kSumError), high * high * (1 + kSumError));
}

// `power` is in units of the spectrum's mean.
CHIRPGRID_HOST_DEVICE inline Interval spike_interval(float power, uint32_t fft_length) {
  return squared_interval(sqrt(power), kTermError * sqrt(convert_float(fft_length)));
}

// No screened power up to this has an interval that reaches `threshold`.
CHIRPGRID_HOST_DEVICE inline float spike_gate(float threshold, uint32_t fft_length) {
  return spike_interval(threshold * (1 - kSumError), fft_length).low;
}

// A lag is a sum of all N powers, which together are off by 2 kTermError of their total; its own
// transform adds as much again. The normaliser is at least that total over sqrt(N).
CHIRPGRID_HOST_DEVICE inline Interval autocorrelation_interval(float power, uint32_t fft_length) {
  return squared_interval(sqrt(power), 4 * kTermError * sqrt(convert_float(fft_length)));
}

// The error of an amplitude in one bin's series, in units of the root of `series_mean`. A series
// is normalised by itself, so this grows where a carrier elsewhere holds most of the power.
// `spectrum_mean` is the largest mean power of any of the spectra that the series crosses.
CHIRPGRID_HOST_DEVICE inline float series_error(float series_mean, float spectrum_mean,
                                                uint32_t fft_length) {
  return kTermError * sqrt(convert_float(fft_length) * spectrum_mean / series_mean);
}

// Past this error a series is little but rounding, and a screen must nominate the whole pair. A
// series of zeros where spectrum_mean is 0 too is merely silent: it holds nothing to nominate.
CHIRPGRID_CONSTANT float kMaxSeriesError = 0.25F;

// A sum of `terms` powers of a series, in units of the series' mean, which is uncertain too.
CHIRPGRID_HOST_DEVICE inline Interval series_sum_interval(float sum, float terms, float error) {
  const Interval raw = squared_interval(sqrt(sum), error * sqrt(terms));
  return interval(raw.low / ((1 + error) * (1 + error)), raw.high / ((1 - error) * (1 - error)));
}

// No power of a series exceeds gain * its screened value + offset, in units of the series' mean.
struct PowerCeiling {
  float gain;
  float offset;
};

// It is series_sum_interval of one term, with 2 * sqrt(power) <= power + 1.
CHIRPGRID_HOST_DEVICE inline PowerCeiling power_ceiling(float error) {
  const float gain = (1 + error) * (1 + 2 * kSumError) / ((1 - error) * (1 - error));
  const PowerCeiling ceiling = {gain, gain * error};
  return ceiling;
}

// The least screened sum whose interval reaches `threshold`.
CHIRPGRID_HOST_DEVICE inline float series_sum_gate(float threshold, float terms, float error) {
  const float amplitude = sqrt(threshold) * (1 - error) - error * sqrt(terms);
  return amplitude > 0 ? amplitude * amplitude * (1 - 2 * kSumError) : 0;
}

// From this screened sum on, the whole interval is past `threshold`.
CHIRPGRID_HOST_DEVICE inline float series_sum_certainty(float threshold, float terms, float error) {
  const float amplitude = sqrt(threshold) * (1 + error) + error * sqrt(terms);
  return amplitude * amplitude * (1 + 2 * kSumError);
}

// Under the strongest rule, from the sum of the `terms` powers that a period's folds cover.
CHIRPGRID_HOST_DEVICE inline Interval profile_baseline_interval(float sum, float terms,
                                                                uint32_t chunk_length,
                                                                float error) {
  const Interval covered = series_sum_interval(sum, terms, error);
  return interval(profile_baseline(covered.low / terms, chunk_length),
                  profile_baseline(covered.high / terms, chunk_length));
}

// A fold's height over that baseline.
CHIRPGRID_HOST_DEVICE inline Interval fold_height_interval(float sum, float terms, float error,
                                                           Interval baseline) {
  const Interval height = series_sum_interval(sum, terms, error);
  return interval(height.low / baseline.high, height.high / baseline.low);
}

// From here on, `error` is the series_error of the fit's baseline.

// A Gaussian's height over its baseline: a weighted mean of powers over another mean, less 1.
CHIRPGRID_HOST_DEVICE inline Interval gaussian_height_interval(float height, float error) {
  const Interval ratio = series_sum_interval(fmax(1 + height, 0.0F), 1, error);
  return interval(ratio.low - 1, ratio.high - 1);
}

// Either chi-square. Its root is a norm of residuals. The data and the model each move that norm by
// at most 4 * error * the data's own norm, which is the root of `data_square`: (spectra a point) *
// mean of (y / baseline)^2. The variances move it by 2 * error of itself, and their rounding to
// float32 in the definition by 3e-4.
CHIRPGRID_HOST_DEVICE inline Interval chi_square_interval(float chi_square, float data_square,
                                                          float error) {
  const float norm = sqrt(chi_square);
  const float grown = error * (1 + 4 * error);  // Covers the terms of second order.
  return squared_interval(norm, 8 * grown * sqrt(data_square) + (3e-4F + 2 * grown) * norm);
}

// A lower bound on the chi-square that holds however uncertain the baseline is, as one of a single
// point often is. All is in units of the screened baseline: `misfit` is the mean of the squared
// residuals without their variances, and `total` the sum of the series' points. No point, baseline
// or beam mean exceeds that total, and a residual is made of four such terms.
CHIRPGRID_HOST_DEVICE inline float least_chi_square(float misfit, float height, float total,
                                                    float spectra_a_point, float error) {
  const float term_error = error * (2 * sqrt(total) + error) + kSumError * total;
  const float residual = fmax(sqrt(misfit) - 4 * term_error, 0.0F);
  const float root_baseline = 1 + error;
  const float root_height = sqrt(fmax(height + 2 * term_error, 0.0F));
  const float most_variance =
      root_baseline * root_baseline * root_baseline * (root_baseline + 2 * root_height);
  return 0.999F * spectra_a_point * residual * residual / most_variance;
}

// The triplet test of all engines. A triplet needs lows as well as highs, so a looser threshold
// alone could destroy one. So a power near a threshold counts as on either side of it.

struct TripletGates {
  float high_from;
  float low_under;

#ifdef __cplusplus
  // Whether `first` and `last` are the ends of a triplet in the series `y`.
  template <class Series>
  [[nodiscard]] CHIRPGRID_HOST_DEVICE bool span_triplet(const Series& y, uint32_t first,
                                                        uint32_t last) const {
    const uint32_t centre = (first + last) / 2;
    return first < last && fmax(y[centre], y[(first + last + 1) / 2]) >= high_from &&
           std::fmin(y[first], y[last]) >= high_from && has_low_between(y, first, centre) &&
           has_low_between(y, centre, last);
  }

  template <class Series>
  [[nodiscard]] CHIRPGRID_HOST_DEVICE bool has_low_between(const Series& y, uint32_t before,
                                                           uint32_t after) const {
    for (uint32_t i = before + 1; i < after; ++i) {
      if (y[i] < low_under) return true;
    }
    return false;
  }
#endif
};

struct TripletTests {
  TripletGates loose;   // No triplet fails these.
  TripletGates strict;  // Nothing else passes these.
};

// The plan's settings for triplets, in float32.
struct TripletScreen {
#ifdef __cplusplus
  explicit TripletScreen(const Plan& plan)
      : threshold(static_cast<float>(plan.triplet_threshold)),
        high_share(static_cast<float>(plan.rule.triplet_high_share)),
        low_share(static_cast<float>(plan.rule.triplet_low_share)),
        scores_by_chunk(plan.rule.scores_triplets_by_chunk) {}
#endif

  float threshold;
  float high_share;
  float low_share;
  uint32_t scores_by_chunk;  // A nomination's `low` then promises a triplet, unless it is 0.
};

// `largest` is in units of the chunk's mean, and `error` is its series_error.
CHIRPGRID_HOST_DEVICE inline TripletTests triplet_tests(TripletScreen screen, Interval largest,
                                                        float mean, float error) {
  const float least = fmax(screen.threshold, screen.high_share * largest.low);
  const float most = fmax(screen.threshold, screen.high_share * largest.high);
  const TripletTests tests = {{series_sum_gate(least, 1, error) * mean,
                               series_sum_certainty(screen.low_share * most, 1, error) * mean},
                              {series_sum_certainty(most, 1, error) * mean,
                               series_sum_gate(screen.low_share * least, 1, error) * mean}};
  return tests;
}

#ifdef __cplusplus
}  // namespace chirpgrid
#endif
