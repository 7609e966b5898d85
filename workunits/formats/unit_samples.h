// A unit's samples in each of their encodings.

#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "chirpgrid/v1/unit.pb.h"

namespace chirpgrid {

// Throws InputError unless the data has the size that encoding and count call for.
void check_samples(const v1::Samples& samples);

std::vector<std::complex<double>> decode_samples(const v1::Samples& samples);

// Packs samples, with the levels set for noise of power 1.
v1::Samples quantize(std::span<const std::complex<double>> samples, v1::Samples::Encoding encoding);

// A level is the code of a sample's real or imaginary part: SETI@home's count from the lowest, and
// a signed byte is its own. The real part comes first.
uint32_t bits_of_part(v1::Samples::Encoding encoding);
std::string pack_levels(std::span<const uint8_t> levels, v1::Samples::Encoding encoding);
std::vector<uint8_t> unpack_levels(const v1::Samples& samples);

// The share of a weak signal's power over the noise that survives quantize.
double quantizing_efficiency(v1::Samples::Encoding encoding);

}  // namespace chirpgrid
