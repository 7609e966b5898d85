// Transforms in two passes that each stay in the first-level cache.
//
// The points are a matrix, n = 256 * line + column. Pass one transforms down the columns, which lie
// in the lanes. Pass two turns the matrix over, so that lines lie in the lanes, and transforms
// along them: bin = line + lines * row. A transform that fits in a line needs only pass two.

#if defined(CHIRPGRID_SCREEN_TRANSFORM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CHIRPGRID_SCREEN_TRANSFORM_INL_H
#undef CHIRPGRID_SCREEN_TRANSFORM_INL_H
#else
#define CHIRPGRID_SCREEN_TRANSFORM_INL_H
#endif

#include <algorithm>
#include <bit>

#include "workunits/dsp/lanes/complex-inl.h"
#include "workunits/dsp/lanes/runs-inl.h"
#include "workunits/seti/screen/twiddles.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

using namespace lane_fft::HWY_NAMESPACE;

// The matrix between the passes. Each vector's worth of columns has its lines together.
class Matrix {
 public:
  Matrix(Row* memory, uint32_t lines)
      : stride_(lines + 1),  // Odd, to spread a line over cache sets.
        points_(reinterpret_cast<Complexes*>(memory)) {}

  [[nodiscard]] Complexes* columns(uint32_t first) const {
    return points_ + first / kLanes * stride_;
  }

 private:
  size_t stride_;
  Complexes* points_;
};

// `size` is from 2 to 1024.
HWY_INLINE void finish_runs_of(size_t size, const Pass* pass, Complexes* points, size_t count) {
  static constexpr std::array kBySize{finish_runs<2, Complexes>,   finish_runs<4, Complexes>,
                                      finish_runs<8, Complexes>,   finish_runs<16, Complexes>,
                                      finish_runs<32, Complexes>,  finish_runs<64, Complexes>,
                                      finish_runs<128, Complexes>, finish_runs<256, Complexes>,
                                      finish_runs<512, Complexes>, finish_runs<1024, Complexes>};
  kBySize[std::countr_zero(size) - 1](pass, points, count);
}

// Pass one, for a vector's worth of a block's columns.
HWY_INLINE void transform_columns(const TransformTwiddles& twiddles, Complexes* points) {
  const Pass* passes = twiddles.down_columns.passes().data();
  if (twiddles.lines >= kRowLanes) {
    run_pass_from<4>(*passes, twiddles.lines / 4, FromMemory<Complexes>{points}, points);
    finish_runs_of(twiddles.lines / 4, passes + 1, points, 4);
  } else if (twiddles.lines > 1) {
    finish_runs_of(twiddles.lines, passes, points, kRowLanes / twiddles.lines);
  }
}

using LinePoints = std::array<Complexes, kLineLength>;

// Fetches kLanes lines of what pass one left. With kCrosses it turns them by the factors between
// the passes.
template <bool kCrosses>
HWY_NOINLINE void fetch_lines(const TransformTwiddles& twiddles, Matrix matrix, uint32_t first_line,
                              Complexes* HWY_RESTRICT out) {
  constexpr uint32_t kColumnsAhead = 32;
  const TransformTwiddles::Crossing& crossing = twiddles.crossings[first_line / kRowLanes];
  const uint32_t lane = first_line % kRowLanes;
  std::array<size_t, kLanes> offsets{};
  for (size_t i = 0; i < kLanes; ++i)
    offsets[i] = size_t{2} * kLanes * twiddles.place_of_line[first_line + i];
  const bool is_cached = twiddles.lines <= 64;

  for (uint32_t first = 0; first < kLineLength; first += kLanes) {
    const auto* from = reinterpret_cast<const float*>(matrix.columns(first));
    if (!is_cached) {
      const auto* ahead = reinterpret_cast<const float*>(
          matrix.columns(std::min(first + kColumnsAhead, kLineLength - 1)));
      for (const size_t offset : offsets)
        prefetch(reinterpret_cast<const Complexes*>(ahead + offset));
    }
    const Complexes coarse = load(crossing.coarse[first / kRowLanes], lane);
    const ComplexRow* fine = &crossing.fine[first % kRowLanes];
    for (size_t block = 0; block < kLanes; block += kBlockLanes) {
      const Block real = load_transposed(from + block, offsets.data());
      const Block imag = load_transposed(from + block + kLanes, offsets.data());
      for (size_t i = 0; i < kBlockLanes; ++i) {
        const Complexes point{real[i], imag[i]};
        copy(kCrosses ? point * (coarse * load(fine[block + i], lane)) : point, *out++);
      }
    }
  }
}

// Pass two, for kLanes lines. A row is left at its TransformTwiddles::place_of_row.
HWY_INLINE void transform_lines(const TransformTwiddles& twiddles, Matrix matrix,
                                uint32_t first_line, LinePoints& points) {
  (twiddles.lines > 1 ? fetch_lines<true> : fetch_lines<false>)(twiddles, matrix, first_line,
                                                                points.data());
  finish_runs_of(twiddles.line_bins, twiddles.along_lines.passes().data(), points.data(),
                 kLineLength / twiddles.line_bins);
}

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
