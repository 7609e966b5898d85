// A LaneFft of the radices {4, 8, 16}, for a length that the compiler knows.

#if defined(CHIRPGRID_LANE_RUNS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CHIRPGRID_LANE_RUNS_INL_H
#undef CHIRPGRID_LANE_RUNS_INL_H
#else
#define CHIRPGRID_LANE_RUNS_INL_H
#endif

#include "workunits/dsp/lane_fft-inl.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::lane_fft::HWY_NAMESPACE {

// The passes from `pass` on, for `count` runs of kSize points: by fours, and then the last 16
// points or fewer at once. It goes depth first, to stay in the cache.
template <size_t kSize, class Point>
HWY_NOINLINE void finish_runs(const Pass* pass, Point* points, size_t count) {
  for (const Point* end = points + count * kSize; points != end; points += kSize) {
    if constexpr (kSize < 16) {
      std::array<Point, kSize> x;
      gather(points, 1, x);
      butterfly(x, nullptr);
      scatter(x, points, 1);
    } else if constexpr (kSize == 16) {
      butterfly_of_16(points,
                      [points](size_t bin, const Point& x) HWY_ATTR { copy(x, points[bin]); });
    } else {
      run_pass_from<4>(*pass, kSize / 4, FromMemory<Point>{points}, points);
      finish_runs<kSize / 4>(pass + 1, points, 4);
    }
  }
}

}  // namespace chirpgrid::lane_fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
