// The making of a stripe's part of a plane, whose size is set already.

#pragma once

#include <complex>
#include <span>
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
               const PlanePart& plane, std::vector<std::complex<float>>& tiles);
void make_voltage_plane(const Plan& plan, std::span<const std::complex<float>> tiles,
                        const Fan& fan, PlanePart& plane);

}  // namespace chirpgrid::tones
