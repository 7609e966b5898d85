// Highway compiles the kernels once for each instruction set, by including this file in itself, and
// chooses among them at run time.

#include "workunits/tones/screen/planes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "workunits/tones/screen/voltage_plane.cc"
#include <hwy/foreach_target.h>

#include "workunits/tones/screen/estimates-inl.h"

#if HWY_ONCE
namespace chirpgrid::tones {

HWY_EXPORT(tile_kernel);
HWY_EXPORT(plane_kernel);
HWY_EXPORT(estimate_kernel);

void cut_tiles(const Plan& plan, std::string_view samples, const Trial& trial,
               const PlanePart& plane, Tiles& tiles) {
  HWY_DYNAMIC_DISPATCH(tile_kernel)(plan, samples, trial, plane, tiles);
}

void make_voltage_plane(const Plan& plan, Tiles& tiles, const Fan& fan, int32_t first_tile,
                        int32_t end_tile, PlanePart& plane) {
  HWY_DYNAMIC_DISPATCH(plane_kernel)(plan, tiles, fan, first_tile, end_tile, plane);
}

std::vector<float> estimate_highest_sums(const Plan& plan, const Trial& trial,
                                         const PlanePart& plane, Tiles& tiles) {
  return HWY_DYNAMIC_DISPATCH(estimate_kernel)(plan, trial, plane, tiles);
}

}  // namespace chirpgrid::tones
#endif
