#include "workunits/tones/plan/noise_sum.h"

#include <cmath>

namespace chirpgrid::tones {
namespace {

// The density of a gamma distribution at x over the chance of more than x, for x over the shape. It
// is Legendre's continued fraction, by the method of Lentz.
double hazard(double shape, double x) {
  double b = x + 1 - shape;
  double c = b;
  double d = 0;
  double fraction = b;
  for (int n = 1; n < 1000; ++n) {
    const double a = n * (shape - n);
    b += 2;
    c = b + a / c;
    d = 1 / (b + a * d);
    fraction *= c * d;
    if (std::abs(c * d - 1) < 1e-12) break;
  }
  return fraction / x;
}

double minus_log_tail(double shape, double x) {
  int sign = 0;  // std::lgamma would write it to a global.
  return x - (shape - 1) * std::log(x) + lgamma_r(shape, &sign) + std::log(hazard(shape, x));
}

}  // namespace

double NoiseSum::power_of(double sum) const {
  const double sigmas = (sum - mean) / deviation;
  return sigmas > 1 ? minus_log_tail(shape, shape + sigmas * std::sqrt(shape)) : 0;
}

double NoiseSum::sum_for(double power) const {
  // Newton's method, from a bound above the answer.
  double x = shape + std::sqrt(2 * shape * power) + power;
  for (int step = 0; step < 6; ++step) x -= (minus_log_tail(shape, x) - power) / hazard(shape, x);
  return mean + deviation * (x - shape) / std::sqrt(shape);
}

NoiseSum NoiseSum::part(double share) const {
  return {mean * share, deviation * std::sqrt(share), shape * share};
}

}  // namespace chirpgrid::tones
