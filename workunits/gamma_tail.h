// A sum of n noise powers has a gamma distribution, so every threshold comes from the tail of that.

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

}  // namespace chirpgrid
