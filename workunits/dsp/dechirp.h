// De-chirping in float64. A tone whose frequency drifts steadily has a phase that grows with the
// square of time. Turning each sample back by that phase makes the tone steady, so that it falls in
// one bin.

#pragma once

#include <complex>
#include <cstdint>
#include <span>

#include "workunits/dsp/samples.h"

namespace chirpgrid {

// The phase of sample n, in turns: per_sample_squared * n^2 + per_sample * n.
struct ChirpPhase {
  double per_sample_squared = 0;
  double per_sample = 0;
};

// out[i] = samples[first + i], turned by the phase of that sample to within about 1e-11. The size
// of `out` is a multiple of 8.
void dechirp(SampleView samples, uint32_t first, ChirpPhase phase,
             std::span<std::complex<double>> out);

// sums[i] = the sum of the i-th run of turned samples from `first` on, rounded to float32.
// `run_length` is a power of two from 8.
void dechirped_sums(SampleView samples, uint32_t first, ChirpPhase phase, uint32_t run_length,
                    std::span<std::complex<float>> sums);

// powers[i] = |the sum of the i-th run of turned samples from `first` on|^2. `run_length` is a
// power of two from 8.
void dechirped_powers(SampleView samples, uint32_t first, ChirpPhase phase, uint32_t run_length,
                      std::span<double> powers);

}  // namespace chirpgrid
