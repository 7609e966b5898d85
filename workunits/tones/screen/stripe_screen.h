// The search of one stripe of one trial, in float32 on the calling thread. The CPU engine is many
// of these, and an audit is a few.

#pragma once

#include <complex>
#include <cstdint>
#include <string_view>
#include <vector>

#include "workunits/tones/plan/plan.h"

namespace chirpgrid::tones {

// The part of a plane that one stripe's paths reach, sheared as Trial::shear says.
struct PlanePart {
  // Paths are summed in blocks of this many points, and may run past the stripe's last.
  static constexpr int32_t kBlockPoints = 2 * kCellPoints;

  int32_t first_point = 0;  // These two are of the stripe.
  int32_t points = 0;
  int32_t width = 0;  // The values that each row needs.
  int32_t stride = 0;
  std::vector<float> values;

  [[nodiscard]] float* row(int32_t index) { return &values[size_t{1} * index * stride]; }
};

// It keeps its memory from stripe to stripe.
class StripeScreen {
 public:
  // Adds the stripe's nominations, and returns its highest sum.
  float screen(const Plan& plan, std::string_view samples, uint32_t trial, int32_t stripe,
               std::vector<Nomination>& nominations);

 private:
  PlanePart plane_;
  std::vector<std::complex<float>> tiles_;
};

}  // namespace chirpgrid::tones
