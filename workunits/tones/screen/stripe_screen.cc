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

// The points first...end - 1 of a stripe.
struct PointRange {
  int32_t first;
  int32_t end;
};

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
CHIRPGRID_WIDE_VECTORS float sum_cells(const PlanePart& plane, PointRange range,
                                       std::span<const int32_t> places, int32_t rows,
                                       Nomination first, float highest,
                                       std::vector<Nomination>& nominations) {
  const float least = first.sum;
  std::array<float, kBlockPoints> sums;
  for (int32_t block = range.first; block < range.end; block += kBlockPoints) {
    std::array<Nomination, kBlockPoints / kCellPoints> best{};
    for (uint32_t drift = 0; drift < places.size() / rows; ++drift) {
      const auto own = places.subspan(size_t{drift} * rows, rows);
      if (sum_block(&plane.values[block], own, sums) < std::min(least, highest)) continue;
      for (int32_t i = 0; i < std::min(kBlockPoints, range.end - block); ++i) {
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

float sum_fan(const Plan& plan, uint32_t fan_index, const PlanePart& plane, PointRange range,
              float highest, std::vector<Nomination>& nominations) {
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
    highest = sum_cells(plane, range, places, plan.rows(), least, highest, nominations);
  }
  return highest;
}

}  // namespace

void StripeScreen::start_stripe(const Plan& plan, std::string_view samples, const Trial& trial,
                                int32_t stripe) {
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
}

float StripeScreen::sum_all_fans(const Plan& plan, const Trial& trial,
                                 std::vector<Nomination>& nominations) {
  float highest = 0;
  for (int32_t fan = trial.first_fan; fan < trial.first_fan + trial.fans; ++fan) {
    if (plan.of_voltages())
      make_voltage_plane(plan, tiles_, plan.fans()[fan], 0, tiles_.count, plane_);
    highest = sum_fan(plan, fan, plane_, {0, plane_.points}, highest, nominations);
  }
  return highest;
}

float StripeScreen::screen(const Plan& plan, std::string_view samples, uint32_t trial,
                           int32_t stripe, std::vector<Nomination>& nominations) {
  start_stripe(plan, samples, plan.trials()[trial], stripe);
  return sum_all_fans(plan, plan.trials()[trial], nominations);
}

float StripeScreen::screen_likely_paths(const Plan& plan, std::string_view samples,
                                        uint32_t trial_index, int32_t stripe,
                                        std::vector<Nomination>& nominations) {
  const Trial& trial = plan.trials()[trial_index];
  start_stripe(plan, samples, trial, stripe);
  std::vector<float> estimates;
  if (plan.of_voltages()) estimates = estimate_highest_sums(plan, trial, plane_, tiles_);

  const size_t earlier = nominations.size();
  const int32_t runs = static_cast<int32_t>(estimates.size()) / trial.fans;
  float highest = 0;
  // A run takes the tiles of its neighbour too, so past a share of them it is quicker to take all.
  for (size_t done = 0; 4 * done < estimates.size(); ++done) {
    const auto likeliest = std::ranges::max_element(estimates);
    if (*likeliest < std::min(highest, trial.least_nominated)) return highest;
    *likeliest = -std::numeric_limits<float>::infinity();
    const auto index = static_cast<int32_t>(likeliest - estimates.begin());
    const int32_t fan = trial.first_fan + index / runs;
    const int32_t run = index % runs;
    const PointRange range{run * kTilePoints, std::min((run + 1) * kTilePoints, plane_.points)};
    const int32_t end_tile = (range.end + 2 * trial.shear.wander - 1) / kTilePoints + 1;
    make_voltage_plane(plan, tiles_, plan.fans()[fan], run, end_tile, plane_);
    highest = sum_fan(plan, fan, plane_, range, highest, nominations);
  }
  nominations.resize(earlier);
  return sum_all_fans(plan, trial, nominations);
}

}  // namespace chirpgrid::tones
