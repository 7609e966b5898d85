// The inner loops of OctetFft and BlockFilter, for the instruction set that the machine has.

#pragma once

#include "workunits/split/octet_fft.h"

namespace chirpgrid::split {

void transform_eight_rows(const OctetFft& fft, const std::complex<float>* rows, ptrdiff_t stride,
                          Octet* out);
void filter_block(const OctetFft& fft, const Octet* twiddles, const BlockFilter::Job& job);

}  // namespace chirpgrid::split
