#include "gpu/cpu/fftw_plan.h"

#include <fftw3.h>

#include <mutex>
#include <vector>

#include "gpu/cpu/rows.h"
#include "gpu/device_error.h"
#include "workunits/dsp/fft_plans.h"

namespace chirpgrid::cpu {
namespace {

fftwf_complex* as_complex(float* values) { return reinterpret_cast<fftwf_complex*>(values); }

}  // namespace

FftwPlan::FftwPlan(Kind kind, uint32_t length, uint32_t count, Effort effort) : kind_(kind) {
  std::vector<Row> in_rows;
  std::vector<Row> out_rows;
  float* in = at_least_floats(in_rows, size_t{2} * length * count);
  float* out = at_least_floats(out_rows, size_t{2} * length * count);
  const int n = static_cast<int>(length);
  const int many = static_cast<int>(count);
  const unsigned flags = effort == Effort::kMeasure ? FFTW_MEASURE : FFTW_ESTIMATE;
  const fftwf_r2r_kind cosine = FFTW_REDFT10;

  const std::lock_guard lock(fftw_planner_mutex);
  switch (kind) {
    case Kind::kComplex:
      plan_.reset(fftwf_plan_many_dft(1, &n, many, as_complex(in), nullptr, 1, n, as_complex(out),
                                      nullptr, 1, n, FFTW_BACKWARD, flags));
      break;
    case Kind::kRealToComplex:
      plan_.reset(fftwf_plan_many_dft_r2c(1, &n, many, in, nullptr, 1, n, as_complex(out), nullptr,
                                          1, n / 2 + 1, flags));
      break;
    case Kind::kCosine:
      plan_.reset(
          fftwf_plan_many_r2r(1, &n, many, in, nullptr, 1, n, out, nullptr, 1, n, &cosine, flags));
      break;
  }
  if (!plan_) throw DeviceError("FFTW cannot plan a transform of length " + std::to_string(length));
}

void FftwPlan::run(float* in, float* out) const {
  switch (kind_) {
    case Kind::kComplex:
      fftwf_execute_dft(plan_.get(), as_complex(in), as_complex(out));
      break;
    case Kind::kRealToComplex:
      fftwf_execute_dft_r2c(plan_.get(), in, as_complex(out));
      break;
    case Kind::kCosine:
      fftwf_execute_r2r(plan_.get(), in, out);
      break;
  }
}

void FftwPlan::Destroy::operator()(fftwf_plan_s* plan) const {
  const std::lock_guard lock(fftw_planner_mutex);
  fftwf_destroy_plan(plan);
}

}  // namespace chirpgrid::cpu
