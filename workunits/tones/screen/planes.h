// The making of a stripe's part of a plane, whose size is set already.

#pragma once

#include <string_view>
#include <vector>

#include "workunits/tones/screen/stripe_screen.h"

namespace chirpgrid::tones {

void make_power_plane(const Plan& plan, std::string_view samples, const Trial& trial,
                      PlanePart& plane);

// Voltages take two steps. The first de-chirps them at the trial's own rate, cuts the bins into
// tiles, and turns each tile back into a short series in time. The second de-chirps those by the
// little that a fan's rate differs, which takes only transforms that fit the first cache.
void cut_tiles(const Plan& plan, std::string_view samples, const Trial& trial,
               const PlanePart& plane, Tiles& tiles);
// Only the points of the tiles first_tile...end_tile - 1.
void make_voltage_plane(const Plan& plan, Tiles& tiles, const Fan& fan, int32_t first_tile,
                        int32_t end_tile, PlanePart& plane);

// For each of a trial's fans, and each run of kTilePoints points of the stripe, a sum that its
// paths are most unlikely to reach. It is empty where 16-bit integers cannot tell.
std::vector<float> estimate_highest_sums(const Plan& plan, const Trial& trial,
                                         const PlanePart& plane, Tiles& tiles);

}  // namespace chirpgrid::tones
