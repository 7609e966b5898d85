// De-chirping, as the transforms read their samples.

#if defined(CHIRPGRID_CPU_DECHIRP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CHIRPGRID_CPU_DECHIRP_INL_H
#undef CHIRPGRID_CPU_DECHIRP_INL_H
#else
#define CHIRPGRID_CPU_DECHIRP_INL_H
#endif

#include "gpu/cpu/complex-inl.h"
#include "gpu/seti/cpu/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

// One vector's worth of columns of the de-chirped samples.
class DechirpedColumns {
 public:
  HWY_INLINE DechirpedColumns(const UnitTables& unit, const ChirpPhases& phases, size_t first_line,
                              size_t line_count, uint32_t column)
      : offsets_(hn::Iota(kPhases, column) - hn::Set(kPhases, kLineLength / 2)),
        bend_(hn::Load(kPhases, &phases.bend[column / kRowLanes][column % kRowLanes])),
        strip_(unit.strip(column / kRowLanes) + first_line),
        ahead_(column + kRowLanes < kLineLength ? unit.strip(column / kRowLanes + 1) + first_line
                                                : unit.strip(0) + first_line + line_count),
        lines_(&phases.lines[first_line]),
        lane_(column % kRowLanes) {}

  HWY_INLINE Complexes operator()(size_t line) const {
    const Phases phase = hn::Mul(hn::Set(kPhases, lines_[line].slope), offsets_) + bend_ +
                         hn::Set(kPhases, lines_[line].at_middle);
    if (kLanes == kRowLanes) hwy::Prefetch(&ahead_[line].imag);
    hwy::Prefetch(lane_ < kRowLanes / 2 ? &ahead_[line].real : &ahead_[line].imag);
    return load(strip_[line], lane_) * phasor(phase);
  }

 private:
  Phases offsets_;
  Phases bend_;
  const ComplexRow* strip_;
  const ComplexRow* ahead_;  // What is read after this strip.
  const ChirpPhases::Line* lines_;
  uint32_t lane_;
};

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
