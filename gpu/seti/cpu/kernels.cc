// Highway compiles the kernels once for each instruction set, by including this file in itself, and
// chooses among them at run time. Only an -inl.h that two others include needs a guard.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gpu/seti/cpu/kernels.cc"
#include <hwy/foreach_target.h>

#include "gpu/seti/cpu/chunks-inl.h"
#include "gpu/seti/cpu/gaussians-inl.h"
#include "gpu/seti/cpu/pulses-inl.h"
#include "gpu/seti/cpu/short_spectra-inl.h"
#include "gpu/seti/cpu/strongest_lag-inl.h"

#if HWY_ONCE
namespace chirpgrid::cpu {

HWY_EXPORT(short_spectra_kernel);
HWY_EXPORT(autocorrelation_kernel);
HWY_EXPORT(measure_kernel);
HWY_EXPORT(triplet_kernel);
HWY_EXPORT(gaussian_kernel);
HWY_EXPORT(pulse_kernel);

void store_short_spectra(const TransformTwiddles& twiddles, const Row* panel, Row* rows,
                         size_t stride) {
  HWY_DYNAMIC_DISPATCH(short_spectra_kernel)(twiddles, panel, rows, stride);
}

void screen_autocorrelation(PairContext& pair, uint32_t spectrum, const float* lags) {
  HWY_DYNAMIC_DISPATCH(autocorrelation_kernel)(pair, spectrum, lags);
}

void measure_chunks(PairContext& pair, SeriesGroup group, std::vector<Chunk>& chunks) {
  HWY_DYNAMIC_DISPATCH(measure_kernel)(pair, group, chunks);
}

void screen_triplets(PairContext& pair, const Chunk& chunk) {
  HWY_DYNAMIC_DISPATCH(triplet_kernel)(pair, chunk);
}

void screen_gaussians(PairContext& pair, SeriesGroup group) {
  HWY_DYNAMIC_DISPATCH(gaussian_kernel)(pair, group);
}

void screen_pulses(PairContext& pair, const Chunk& chunk, Stripe stripe, PulseBuffers& buffers) {
  HWY_DYNAMIC_DISPATCH(pulse_kernel)(pair, chunk, stripe, buffers);
}

}  // namespace chirpgrid::cpu
#endif
