// The chances that noise makes a fold or a Gaussian.

#pragma once

#include <cmath>

#include "workunits/gamma_tail.h"

namespace chirpgrid {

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
