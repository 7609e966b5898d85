#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "chirpgrid/v1/unit.pb.h"

namespace chirpgrid {

uint32_t bits_per_sample(v1::Samples::Encoding encoding);

// Throws InputError unless the data has the size that encoding and count call for.
void check_samples(const v1::Samples& samples);

std::vector<std::complex<double>> decode_samples(const v1::Samples& samples);

}  // namespace chirpgrid
