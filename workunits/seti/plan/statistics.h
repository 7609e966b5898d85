// The chances that noise makes a fold or a Gaussian. A sum of n noise powers has a gamma
// distribution, so both come from the tail of that.

#pragma once

#include <cmath>

#include "workunits/host_device.h"

namespace chirpgrid {

// ln Q(a, x), the regularised upper incomplete gamma function, for x > a - 1. Legendre's continued
// fraction gives the logarithm directly; Q itself underflows where the pulse search needs it.
CHIRPGRID_HOST_DEVICE inline double log_gamma_q(double a, double x, double log_gamma_of_a) {
  double b = x + 1 - a;
  double fraction = b;
  double numerator_ratio = b;
  double denominator_ratio = 0;
  for (int i = 1; i < 10'000; ++i) {
    const double term = i * (a - i);
    b += 2;
    denominator_ratio = 1 / (b + term * denominator_ratio);
    numerator_ratio = b + term / numerator_ratio;
    const double change = numerator_ratio * denominator_ratio;
    fraction *= change;
    if (std::fabs(change - 1) < 1e-15) break;
  }
  return a * std::log(x) - x - log_gamma_of_a - std::log(fraction);
}

// Unlike std::lgamma, which sets the global signgam, this may be called from any thread.
CHIRPGRID_HOST_DEVICE inline double log_gamma(double a) {
#ifdef __CUDA_ARCH__
  return lgamma(a);
#else
  int sign = 0;
  return lgamma_r(a, &sign);
#endif
}

// How much better a Gaussian explains a series than a flat line does. It never rises with
// chi_square, and never falls with null_chi_square.
CHIRPGRID_HOST_DEVICE inline double gaussian_evidence(double series_length, double chi_square,
                                                      double null_chi_square) {
  const double half = series_length / 2;
  const double fit = std::fmax(half * chi_square, half);
  const double flat = std::fmax(half * null_chi_square, half + 0.5);
  return log_gamma_q(half - 1, fit, log_gamma(half - 1)) -
         log_gamma_q(half - 0.5, flat, log_gamma(half - 0.5));
}

// These roundings are part of the search's definition.

inline double round_half_up(double value) { return std::floor(value + 0.5); }

// Where SETI@home held a value in single precision, and its results show it.
inline double as_float32(double value) { return static_cast<float>(value); }

}  // namespace chirpgrid
