#include "workunits/dsp/fftw_plan.h"

#include <fftw3.h>

#include <mutex>
#include <type_traits>
#include <utility>
#include <vector>

#include "common/assert.h"

// FFTW has a function of each name for each precision.
#define CHIRPGRID_FFTW(name) \
  std::get<std::is_same_v<Real, double>>(std::pair(&fftwf_##name, &fftw_##name))

namespace chirpgrid {
namespace {

// FFTW's planner is not thread-safe, though running a plan is.
std::mutex planner_mutex;

template <class Real>
using RawPlan = std::conditional_t<std::is_same_v<Real, double>, fftw_plan, fftwf_plan>;

template <class Real>
auto* as_complex(Real* values) {
  using Complex = std::conditional_t<std::is_same_v<Real, double>, fftw_complex, fftwf_complex>;
  return reinterpret_cast<Complex*>(values);
}

}  // namespace

template <class Real>
FftwPlan<Real>::FftwPlan(FftwKind kind, size_t length, size_t count, FftwEffort effort)
    : kind_(kind) {
  std::vector<Real> in(2 * length * count);
  std::vector<Real> out(in.size());
  const int n = static_cast<int>(length);
  const int many = static_cast<int>(count);
  const unsigned flags = effort == FftwEffort::kMeasure ? FFTW_MEASURE : FFTW_ESTIMATE;
  const fftw_r2r_kind cosine = FFTW_REDFT10;

  const auto make = [&] {
    const std::scoped_lock lock(planner_mutex);
    if (kind == FftwKind::kCosine) {
      return CHIRPGRID_FFTW(plan_many_r2r)(1, &n, many, in.data(), nullptr, 1, n, out.data(),
                                           nullptr, 1, n, &cosine, flags);
    }
    if (kind == FftwKind::kRealToComplex) {
      return CHIRPGRID_FFTW(plan_many_dft_r2c)(1, &n, many, in.data(), nullptr, 1, n,
                                               as_complex(out.data()), nullptr, 1, n / 2 + 1,
                                               flags);
    }
    return CHIRPGRID_FFTW(plan_many_dft)(
        1, &n, many, as_complex(in.data()), nullptr, 1, n, as_complex(out.data()), nullptr, 1, n,
        kind == FftwKind::kNegative ? FFTW_FORWARD : FFTW_BACKWARD, flags);
  };
  plan_.reset(make(), [](RawPlan<Real> plan) {
    const std::scoped_lock lock(planner_mutex);
    CHIRPGRID_FFTW(destroy_plan)(plan);
  });
  CHIRPGRID_ASSERT(plan_ != nullptr);  // FFTW refuses only flags that are not used here.
}

template <class Real>
void FftwPlan<Real>::run(const Real* in, Real* out) const {
  // FFTW's interface has no const, but these transforms leave their input alone.
  auto* from = const_cast<Real*>(in);
  auto* plan = static_cast<RawPlan<Real>>(plan_.get());
  if (kind_ == FftwKind::kCosine) {
    CHIRPGRID_FFTW(execute_r2r)(plan, from, out);
  } else if (kind_ == FftwKind::kRealToComplex) {
    CHIRPGRID_FFTW(execute_dft_r2c)(plan, from, as_complex(out));
  } else {
    CHIRPGRID_FFTW(execute_dft)(plan, as_complex(from), as_complex(out));
  }
}

template class FftwPlan<float>;
template class FftwPlan<double>;

}  // namespace chirpgrid
