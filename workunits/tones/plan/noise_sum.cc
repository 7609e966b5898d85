#include "workunits/tones/plan/noise_sum.h"

#include <cmath>

#include "workunits/gamma_tail.h"

namespace chirpgrid::tones {
namespace {

double minus_log_tail(double shape, double x) { return -log_gamma_q(shape, x, log_gamma(shape)); }

}  // namespace

double NoiseSum::power_of(double sum) const {
  const double sigmas = (sum - mean) / deviation;
  return sigmas > 1 ? minus_log_tail(shape, shape + sigmas * std::sqrt(shape)) : 0;
}

double NoiseSum::sum_for(double power) const {
  // Newton's method, from a bound above the answer.
  double x = shape + std::sqrt(2 * shape * power) + power;
  for (int step = 0; step < 6; ++step) {
    const double at_x = minus_log_tail(shape, x);
    const double slope = std::exp((shape - 1) * std::log(x) - x - log_gamma(shape) + at_x);
    x -= (at_x - power) / slope;
  }
  return mean + deviation * (x - shape) / std::sqrt(shape);
}

NoiseSum NoiseSum::part(double share) const {
  return {mean * share, deviation * std::sqrt(share), shape * share};
}

}  // namespace chirpgrid::tones
