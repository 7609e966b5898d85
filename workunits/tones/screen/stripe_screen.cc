#include "workunits/tones/screen/stripe_screen.h"

#include <algorithm>
#include <array>
#include <limits>

#include "workunits/dsp/vectors.h"
#include "workunits/tones/screen/planes.h"

namespace chirpgrid::tones {
namespace {

constexpr int32_t kBlockPoints = PlanePart::kBlockPoints;
constexpr int32_t kBlockVectors = kBlockPoints / kLanes;

// `places` has a path's index into `values` for each row. Returns the highest of the sums.
[[gnu::always_inline]] inline float sum_block(const float* values, std::span<const int32_t> places,
                                              std::array<float, kBlockPoints>& sums) {
  Floats block[kBlockVectors] = {};
  for (const int32_t place : places) {
    const Floats* row = as_vectors(values + place);
    for (int32_t i = 0; i < kBlockVectors; ++i) block[i] += row[i];
  }
  Floats most = block[0];
  for (int32_t i = 0; i < kBlockVectors; ++i) {
    most = most > block[i] ? most : block[i];
    as_vectors(sums.data())[i] = block[i];
  }
  return highest_lane(most);
}

// Sums up to kCellDrifts paths through each point. All of them pass through a block of points
// before the next, whose values then stay in the first cache.
CHIRPGRID_WIDE_VECTORS float sum_cells(const PlanePart& plane, std::span<const int32_t> places,
                                       int32_t rows, Nomination first, float highest,
                                       std::vector<Nomination>& nominations) {
  const float least = first.sum;
  std::array<float, kBlockPoints> sums;
  for (int32_t block = 0; block < plane.points; block += kBlockPoints) {
    std::array<Nomination, kBlockPoints / kCellPoints> best{};
    for (uint32_t drift = 0; drift < places.size() / rows; ++drift) {
      const auto own = places.subspan(size_t{drift} * rows, rows);
      if (sum_block(&plane.values[block], own, sums) < std::min(least, highest)) continue;
      for (int32_t i = 0; i < std::min(kBlockPoints, plane.points - block); ++i) {
        highest = std::max(highest, sums[i]);
        if (sums[i] <= best[i / kCellPoints].sum) continue;
        best[i / kCellPoints] = {first.fan, first.drift + drift, first.point + block + i, sums[i]};
      }
    }
    for (const Nomination& cell : best) {
      if (cell.sum >= least) nominations.push_back(cell);
    }
  }
  return highest;
}

float sum_fan(const Plan& plan, uint32_t fan_index, const PlanePart& plane, float highest,
              std::vector<Nomination>& nominations) {
  const Fan& fan = plan.fans()[fan_index];
  const Trial& trial = plan.trial_of(fan_index);
  std::vector<int32_t> places;
  for (int32_t first = 0; first < fan.drifts; first += kCellDrifts) {
    places.clear();
    for (int32_t drift = first; drift < std::min(first + kCellDrifts, fan.drifts); ++drift) {
      for (int32_t row = 0; row < plan.rows(); ++row)
        places.push_back(row * plane.stride + trial.shear.place(fan.sweep(drift), row));
    }
    const Nomination least{fan_index, static_cast<uint32_t>(first),
                           static_cast<uint32_t>(plane.first_point), trial.least_nominated};
    highest = sum_cells(plane, places, plan.rows(), least, highest, nominations);
  }
  return highest;
}

}  // namespace

float StripeScreen::screen(const Plan& plan, std::string_view samples, uint32_t trial_index,
                           int32_t stripe, std::vector<Nomination>& nominations) {
  const Trial& trial = plan.trials()[trial_index];
  plane_.first_point = stripe * plan.stripe_points();
  plane_.points = std::min(plan.stripe_points(), trial.points - plane_.first_point);
  plane_.width = plane_.points + 2 * trial.shear.wander;
  // With room for a whole last tile or block. An odd number of cache lines keeps the rows apart.
  const int32_t room =
      plane_.width + (plan.of_voltages() ? kTilePoints : kBlockPoints) + kBlockPoints;
  plane_.stride = (room / 16 | 1) * 16 + 32;
  plane_.values.resize(std::max(plane_.values.size(), size_t{1} * plan.rows() * plane_.stride));

  if (plan.of_voltages()) {
    cut_tiles(plan, samples, trial, plane_, tiles_);
  } else {
    make_power_plane(plan, samples, trial, plane_);
  }
  float highest = 0;
  for (int32_t fan = trial.first_fan; fan < trial.first_fan + trial.fans; ++fan) {
    if (plan.of_voltages()) make_voltage_plane(plan, tiles_, plan.fans()[fan], plane_);
    highest = sum_fan(plan, fan, plane_, highest, nominations);
  }
  return highest;
}

}  // namespace chirpgrid::tones
