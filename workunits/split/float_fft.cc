#include "workunits/split/float_fft.h"

#include <fftw3.h>

#include <vector>

#include "workunits/search/fft_plans.h"

namespace chirpgrid {
namespace {

// FFTW's interface has no const, but these out-of-place transforms leave their input alone.
fftwf_complex* as_fftwf(const std::complex<float>* values) {
  return reinterpret_cast<fftwf_complex*>(const_cast<std::complex<float>*>(values));
}

}  // namespace

// Estimated, never measured, so that one machine always gives the same bits.
FloatFft::FloatFft(int length, ExponentSign sign) {
  const std::vector<std::complex<float>> in(length);
  const std::vector<std::complex<float>> out(length);
  const std::scoped_lock lock(fftw_planner_mutex);
  plan_.reset(fftwf_plan_dft_1d(length, as_fftwf(in.data()), as_fftwf(out.data()),
                                static_cast<int>(sign), FFTW_ESTIMATE));
}

void FloatFft::run(const std::complex<float>* in, std::complex<float>* out) const {
  fftwf_execute_dft(plan_.get(), as_fftwf(in), as_fftwf(out));
}

void FloatFft::Destroy::operator()(fftwf_plan_s* plan) const {
  const std::scoped_lock lock(fftw_planner_mutex);
  fftwf_destroy_plan(plan);
}

}  // namespace chirpgrid
