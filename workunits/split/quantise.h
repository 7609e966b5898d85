#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <string>

namespace chirpgrid {

// The data of a COMPLEX_INT8 unit whose base frequency is the band's lower edge. The samples' noise
// must have a power of 1. Overwrites those that must be clipped.
std::string quantise_unit(std::span<std::complex<float>> samples, uint32_t seed);

}  // namespace chirpgrid
