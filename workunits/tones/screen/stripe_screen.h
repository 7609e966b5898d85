// The search of one stripe of one trial, in float32 on the calling thread. The CPU engine is many
// of these, and an audit is a few.

#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "workunits/dsp/filters/lane_group.h"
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

// The short series in time that a stripe of voltages is cut into, with eight spectra in the lanes.
struct Tiles {
  int32_t count = 0;
  int32_t groups = 0;  // Of spectra.
  std::vector<split::ComplexX8> series;
  std::vector<split::ComplexX8> work;

  [[nodiscard]] split::ComplexX8* at(int32_t tile, int32_t group) {
    return &series[size_t{1} * (tile * groups + group) * kTileBins];
  }
};

// It keeps its memory from stripe to stripe.
class StripeScreen {
 public:
  // Adds the stripe's nominations, and returns its highest sum.
  float screen(const Plan& plan, std::string_view samples, uint32_t trial, int32_t stripe,
               std::vector<Nomination>& nominations);

  // The same in half the time, for the audit. It sums only the paths that an estimate singles out,
  // which leaves out one that matters less than once in a million. So it may acquit, but not blame.
  float screen_likely_paths(const Plan& plan, std::string_view samples, uint32_t trial,
                            int32_t stripe, std::vector<Nomination>& nominations);

 private:
  void start_stripe(const Plan& plan, std::string_view samples, const Trial& trial, int32_t stripe);
  float sum_all_fans(const Plan& plan, const Trial& trial, std::vector<Nomination>& nominations);

  PlanePart plane_;
  Tiles tiles_;
};

}  // namespace chirpgrid::tones
