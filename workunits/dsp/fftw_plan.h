#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace chirpgrid {

// A complex transform has a sign in its exponent. The cosine transform is twice that of type II.
enum class FftwKind : uint8_t { kNegative, kPositive, kRealToComplex, kCosine };
// Only an estimated plan gives the same bits each time.
enum class FftwEffort : uint8_t { kEstimate, kMeasure };

// An FFTW plan from one array to another, both aligned to 16 bytes. Real is float or double, and a
// complex number is a pair of them. Any thread may make, run or destroy a plan.
template <class Real>
class FftwPlan {
 public:
  // For `count` transforms that lie end to end.
  FftwPlan(FftwKind kind, size_t length, size_t count = 1,
           FftwEffort effort = FftwEffort::kEstimate);

  void run(const Real* in, Real* out) const;

 private:
  FftwKind kind_;
  std::shared_ptr<void> plan_;
};

}  // namespace chirpgrid
