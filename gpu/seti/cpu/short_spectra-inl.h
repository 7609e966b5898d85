// Short spectra leave the transform side by side, and the series searches want their bins so.

#include <algorithm>

#include "gpu/seti/cpu/kernels.h"
#include "workunits/dsp/lanes/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

void short_spectra_kernel(const TransformTwiddles& twiddles, const Row* panel, Row* rows,
                          size_t stride) {
  const uint32_t runs = kLineLength / twiddles.line_bins;
  const uint32_t line_groups = std::max(twiddles.line_bins / kRowLanes, 1U);
  std::array<size_t, kRowLanes> from_rows{};  // The shortest spectra fill a Row twice.
  std::array<size_t, kRowLanes> to_rows{};
  for (uint32_t i = 0; i < kRowLanes; ++i) {
    from_rows[i] = size_t{kRowLanes} * (i % twiddles.line_bins);
    to_rows[i] = i % twiddles.lines * line_groups * stride + i / twiddles.lines * runs;
  }
  for (size_t group = 0; group < line_groups; ++group) {
    for (size_t run = 0; run < runs; ++run) {
      const float* from = panel[run * twiddles.line_bins + group * kRowLanes].data();
      Row* to = rows + group * stride + run;
      for (uint32_t line = 0; line < kRowLanes; line += kBlockLanes) {
        for (uint32_t lane = 0; lane < kRowLanes; lane += kLanes) {
          const Block block = load_transposed(from + line, &from_rows[lane]);
          for (uint32_t i = 0; i < kBlockLanes; ++i) store(block[i], to[to_rows[line + i]], lane);
        }
      }
    }
  }
}

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
