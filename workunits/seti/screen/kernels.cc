// Highway compiles the kernels once for each instruction set, by including this file in itself, and
// chooses among them at run time. Only an -inl.h that two others include needs a guard.

#include "workunits/seti/screen/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "workunits/seti/screen/kernels.cc"
#include <hwy/foreach_target.h>

#include "workunits/seti/screen/lags-inl.h"
#include "workunits/seti/screen/powers-inl.h"

#if HWY_ONCE
namespace chirpgrid::cpu {

HWY_EXPORT(lay_out_kernel);
HWY_EXPORT(chirp_kernel);
HWY_EXPORT(block_kernel);
HWY_EXPORT(lag_kernel);

void lay_out_samples(SampleView samples, ScreenSamples& out) {
  HWY_DYNAMIC_DISPATCH(lay_out_kernel)(samples, out);
}

void make_chirp_factors(double turns_per_sample_squared, uint32_t sample_count, ChirpFactors& out) {
  HWY_DYNAMIC_DISPATCH(chirp_kernel)(turns_per_sample_squared, sample_count, out);
}

double screen_block(const BlockJob& job) { return HWY_DYNAMIC_DISPATCH(block_kernel)(job); }

void long_autocorrelation(const CosineTwiddles& twiddles, PowerRows powers, Row* matrix,
                          Row* planes) {
  HWY_DYNAMIC_DISPATCH(lag_kernel)(twiddles, powers, matrix, planes);
}

}  // namespace chirpgrid::cpu
#endif
