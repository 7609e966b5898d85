// Roundings that are part of the search's definition.

#pragma once

#include <cmath>

namespace chirpgrid {

inline double round_half_up(double value) { return std::floor(value + 0.5); }

// Where SETI@home held a value in single precision, and its results show it.
inline double as_float32(double value) { return static_cast<float>(value); }

}  // namespace chirpgrid
