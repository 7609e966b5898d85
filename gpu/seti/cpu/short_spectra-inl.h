// Short spectra and autocorrelations by FFTW, a block at a time so that it stays in the cache.

#include <algorithm>

#include "gpu/seti/cpu/dechirp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

void dechirp_block(const PairContext& pair, uint32_t block, const ChirpPhases& phases, float* out) {
  const size_t lines = pair.tables().block_length / kLineLength;
  for (uint32_t column = 0; column < kLineLength; column += kLanes) {
    const DechirpedColumns columns(pair.unit(), phases, block * lines, lines, column);
    for (size_t line = 0; line < lines; ++line) {
      const Complexes samples = columns(line);
      hn::StoreInterleaved2(samples.real, samples.imag, kFloats,
                            out + 2 * (line * kLineLength + column));
    }
  }
}

void square_bins(const float* bins, size_t count, float* powers) {
  for (size_t bin = 0; bin < count; bin += kLanes) {
    Complexes values{};
    hn::LoadInterleaved2(kFloats, bins + 2 * bin, values.real, values.imag);
    hn::Store(power(values), kFloats, powers + bin);
  }
}

float* short_power_kernel(const PairContext& pair, uint32_t block, SpectrumBuffers& buffers) {
  const size_t length = pair.tables().block_length;
  float* in = at_least_floats(buffers.in, 2 * length);
  float* out = at_least_floats(buffers.out, 2 * length);
  float* powers = at_least_floats(buffers.powers, length);
  dechirp_block(pair, block, buffers.phases, in);
  pair.tables().block_transform->run(in, out);
  square_bins(out, length, powers);
  return powers;
}

const float* short_lag_kernel(const PairContext& pair, float* powers, SpectrumBuffers& buffers) {
  float* lags = at_least_floats(buffers.out, pair.length().fft_length);
  pair.tables().cosine_transform->run(powers, lags);
  return lags;
}

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
