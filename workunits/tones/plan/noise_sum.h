// The sum of noise along a path. It follows a gamma distribution: exactly for voltages, and with
// the same mean, variance and skew for a filterbank's weighted sums.

#pragma once

namespace chirpgrid::tones {

struct NoiseSum {
  double mean = 0;
  double deviation = 1;
  double shape = 1;  // Half of its degrees of freedom.

  // Minus the natural logarithm of the chance that noise gives this sum or more. For one bin of one
  // FFT that is the sum itself. Sums near the mean or below it give 0.
  [[nodiscard]] double power_of(double sum) const;
  // The inverse, for powers from 3 up.
  [[nodiscard]] double sum_for(double power) const;
  // Of that share of the rows.
  [[nodiscard]] NoiseSum part(double share) const;
};

}  // namespace chirpgrid::tones
