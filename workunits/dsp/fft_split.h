#pragma once

#include <complex>
#include <cstddef>
#include <span>

#include "workunits/dsp/fft.h"

namespace chirpgrid {

// The first stages of a transform by decimation in frequency. They leave `out` as rows, whose
// number is a power of four. The transform of row r has the bins reversed_bits(r) + rows * k.
// Rows have 16 points or more. Real is float or double.
template <class Real>
void split_into_rows(std::span<const std::complex<Real>> in, ExponentSign sign, size_t row_length,
                     std::complex<Real>* out);

}  // namespace chirpgrid
