// De-chirping, as the transforms read their samples.
//
// A panel keeps each vector's worth of columns together, as a strip of 16 lines. With a sample's
// index as start + middle + offset, of its panel, of its line within that, and of its column from
// the line's middle, the square that gives its phase is
//
//   (start + middle)^2  +  2 * start * offset  +  (2 * middle * offset + offset^2).
//
// The phases are rounded to 2^-32 turns, two of them before `offset` multiplies them. So their sum
// is within 130 such units, or 2e-7 radians.

#include "workunits/dsp/lane_fft-inl.h"
#include "workunits/dsp/lanes/complex-inl.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/screen/kernels.h"
#include "workunits/seti/screen/turns.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

using lane_fft::HWY_NAMESPACE::copy;

constexpr size_t kPanelPoints = kPanelRows * sizeof(Row) / sizeof(Complexes);
constexpr int64_t kMiddleColumn = kLineLength / 2;

void lay_out_kernel(SampleView samples, ScreenSamples& out) {
  auto* points = reinterpret_cast<Complexes*>(out.panels.data());
  HWY_ALIGN std::array<float, size_t{2} * kLineLength> parts;
  HWY_ALIGN std::array<float, kLineLength> powers;
  for (size_t line = 0; line < out.count / kLineLength; ++line) {
    samples.read(line * kLineLength,
                 std::span(reinterpret_cast<std::complex<float>*>(parts.data()), kLineLength));
    Complexes* to = points + line / kRowLanes * kPanelPoints + line % kRowLanes;
    for (size_t column = 0; column < kLineLength; column += kLanes, to += kRowLanes) {
      hn::LoadInterleaved2(kFloats, &parts[2 * column], to->real, to->imag);
      hn::Store(power(*to), kFloats, &powers[column]);
    }
    float* energies = &out.energies[line * (kLineLength / kMinFftLength)];
    for (size_t run = 0; run < kLineLength / kMinFftLength; ++run) {
      const float* p = &powers[run * kMinFftLength];
      energies[run] = ((p[0] + p[1]) + (p[2] + p[3])) + ((p[4] + p[5]) + (p[6] + p[7]));
    }
  }
}

void chirp_kernel(double turns_per_sample_squared, uint32_t sample_count, ChirpFactors& out) {
  const Turns rate(turns_per_sample_squared);
  const uint32_t panels = sample_count / kPanelLength;
  ComplexRow* of_lines = at_least(out.of_lines, panels);
  auto* of_panels =
      reinterpret_cast<Complexes*>(at_least(out.of_panels, size_t{panels} * kLineStrips));
  const Phases first_offsets = lane_numbers() - hn::Set(kPhases, kMiddleColumn);
  RowOf<uint32_t> phases;
  for (int64_t panel = 0; panel < panels; ++panel) {
    for (int64_t line = 0; line < kRowLanes; ++line) {
      const int64_t middle = panel * kPanelLength + line * kLineLength + kMiddleColumn;
      phases[line] = rate.times(middle * middle);
    }
    const Phases slope = hn::Set(kPhases, rate.times(2 * panel * kPanelLength));
    for (uint32_t column = 0; column < kLineLength; column += kLanes) {
      copy(phasor(hn::Mul(slope, first_offsets + hn::Set(kPhases, column))), *of_panels++);
    }
    for (uint32_t lane = 0; lane < kRowLanes; lane += kLanes) {
      store(phasor(hn::Load(kPhases, &phases[lane])), of_lines[panel], lane);
    }
  }

  auto* of_places = reinterpret_cast<Complexes*>(at_least(out.of_places, kPanelLength / kRowLanes));
  for (int64_t first = -kMiddleColumn; first < kMiddleColumn; first += kLanes) {
    for (int64_t lane = 0; lane < kLanes; ++lane)
      phases[lane] = rate.times((first + lane) * (first + lane));
    const Phases bend = hn::Load(kPhases, phases.data());
    const Phases offsets = lane_numbers() + hn::Set(kPhases, static_cast<uint32_t>(first));
    for (int64_t middle = kMiddleColumn; middle < kPanelLength; middle += kLineLength) {
      copy(phasor(hn::Mul(hn::Set(kPhases, rate.times(2 * middle)), offsets) + bend), *of_places++);
    }
  }
}

// A vector's worth of a block's columns. It fetches the next, or else the next block's first.
class DechirpedColumns {
 public:
  HWY_INLINE DechirpedColumns(const BlockJob& job, uint32_t column) {
    const size_t panels = job.length.block_panels();
    const size_t first_panel = job.block * panels;
    const size_t strip = size_t{column} / kLanes * kRowLanes;
    samples_ = reinterpret_cast<const Complexes*>(job.length.samples->panels.data()) +
               first_panel * kPanelPoints + strip;
    ahead_ = samples_ + kRowLanes;
    if (column + kLanes == kLineLength) {
      ahead_ = samples_ - strip + (job.block + 1 < job.length.blocks() ? panels * kPanelPoints : 0);
    }
    of_places_ = reinterpret_cast<const Complexes*>(job.chirp.of_places.data()) + strip;
    of_panels_ =
        reinterpret_cast<const Complexes*>(&job.chirp.of_panels[first_panel * kLineStrips]) +
        column / kLanes;
    of_lines_ = &job.chirp.of_lines[first_panel];
  }

  HWY_INLINE Complexes operator()(size_t panel, size_t line) const {
    const size_t at = panel * kPanelPoints + line;
    prefetch(ahead_ + at);
    const Complexes of_line{all(of_lines_[panel].real[line]), all(of_lines_[panel].imag[line])};
    return (samples_[at] * of_places_[line]) *
           (of_panels_[panel * (kLineLength / kLanes)] * of_line);
  }

 private:
  const Complexes* samples_;
  const Complexes* ahead_;
  const Complexes* of_places_;
  const Complexes* of_panels_;
  const ComplexRow* of_lines_;
};

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
