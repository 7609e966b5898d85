// A block's powers. The trace and the largest power are taken as each is stored, and only where the
// largest matters does a second look find its place.

#include <bit>

#include "workunits/seti/plan/trace.h"
#include "workunits/seti/screen/dechirp-inl.h"
#include "workunits/seti/screen/transform-inl.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

// Pass one. Where there are panels enough, its first butterflies fill the waits for the samples.
HWY_NOINLINE void dechirp_and_transform_columns(const BlockJob& job, uint32_t column,
                                                Complexes* HWY_RESTRICT points) {
  const TransformTwiddles& twiddles = job.length.layout->twiddles;
  const DechirpedColumns samples(job, column);
  const size_t panels = job.length.block_panels();
  if (panels < 4) {
    for (size_t panel = 0; panel < panels; ++panel) {
#pragma GCC unroll 4
      for (size_t line = 0; line < kRowLanes; ++line)
        copy(samples(panel, line), points[panel * kRowLanes + line]);
    }
    return transform_columns(twiddles, points);
  }
  const Pass* passes = twiddles.down_columns.passes().data();
  const std::complex<float>* factors = passes->twiddles.data();
  const size_t part = twiddles.lines / 4;
  for (size_t panel = 0; panel < panels / 4; ++panel) {
    for (size_t line = 0; line < kRowLanes; ++line) {
      std::array<Complexes, 4> x;
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i) copy(samples(panel + i * (panels / 4), line), x[i]);
      butterfly(x, nullptr);
      twiddle(x, factors, panel * kRowLanes + line);
      scatter(x, points + panel * kRowLanes + line, part);
    }
  }
  finish_runs_of(part, passes + 1, points, 4);
}

// The rows first_row...first_row + line_bins - 1 of kLanes lines, each within one spectrum.
struct RowRun {
  uint32_t panel;  // In its block.
  uint32_t lane;
  uint32_t first_row;
};

HWY_NOINLINE void list_spikes(const BlockJob& job, RowRun run, Floats per_mean) {
  const SpectrumLayout& layout = *job.length.layout;
  const uint32_t panel = job.block * job.length.block_panels() + run.panel;
  for (uint32_t row = run.first_row; row < run.first_row + layout.twiddles.line_bins; ++row) {
    const Floats powers = load(job.powers.at(run.panel, row), run.lane) * per_mean;
    uint32_t bits = lane_bits(hn::And(powers >= all(job.gate), per_mean > all(0)));
    if (bits == 0) continue;
    Row values;
    store(powers, values, 0);
    for (; bits != 0; bits &= bits - 1) {
      const int lane = std::countr_zero(bits);
      const SpectrumBin place = layout.bin_at(panel, row, run.lane + lane);
      if (place.bin > 0) job.spikes.push_back({place, values[lane]});
    }
  }
}

// Stores the powers of kLanes lines, and returns their part of the trace's sum.
HWY_NOINLINE float scan_lines(const BlockJob& job, uint32_t first_line, const LinePoints& points) {
  constexpr uint32_t kStep = kMinFftLength;
  const TransformTwiddles& twiddles = job.length.layout->twiddles;
  const uint32_t lane = first_line % kRowLanes;
  const size_t panel = job.block * job.length.block_panels() + first_line / kRowLanes;
  const RowOf<uint32_t>* sign_words = &job.length.layout->trace_signs[panel * (kLineLength / 32)];
  const Row* means = &job.length.means[panel * (kLineLength / twiddles.line_bins)];
  const auto lacks_bin_0 =
      hn::RebindMask(kFloats, hn::And(lane_numbers() + hn::Set(kPhases, first_line),
                                      hn::Set(kPhases, twiddles.lines - 1)) != hn::Zero(kPhases));
  const size_t stride = job.powers.row_stride;
  Row* out = &job.powers.at(first_line / kRowLanes, 0);

  Floats total = all(0);
  for (uint32_t first = 0; first < kLineLength; first += twiddles.line_bins) {
    const Floats mean = load(*means++, lane);
    const Floats cap = mean * all(kTracePowerCap);
    Floats counted = hn::VecFromMask(kFloats, lacks_bin_0);
    std::array<Floats, 2> sums{all(0), all(0)};
    Floats peaks = all(0);
    for (uint32_t row = first, end = first + twiddles.line_bins; row < end; row += kStep) {
      Phases signs = hn::ShiftLeftSame(hn::Load(kPhases, &sign_words[row / 32][lane]),
                                       static_cast<int>(row % 32));
#pragma GCC unroll 8
      for (uint32_t i = 0; i < kStep; ++i, out += stride, signs = signs + signs) {
        Floats value = power(points[twiddles.place_of_row[row + i]]);
        store(value, *out, lane);
        if (i == 0) value = hn::And(value, counted);
        peaks = hn::Max(peaks, value);
        sums[i % 2] += hn::CopySignToAbs(hn::Min(value, cap), hn::BitCast(kFloats, signs));
      }
      counted = hn::BitCast(kFloats, hn::Set(kPhases, UINT32_MAX));
    }
    const Floats per_mean = hn::IfThenElseZero(mean > all(0), all(1) / mean);
    total = hn::MulAdd(sums[0] + sums[1], per_mean, total);
    if (!hn::AllFalse(kFloats, peaks * per_mean >= all(job.gate))) {
      list_spikes(job, {first_line / kRowLanes, lane, first}, per_mean);
    }
  }
  return hn::GetLane(hn::SumOfLanes(kFloats, total));
}

double block_kernel(const BlockJob& job) {
  const TransformTwiddles& twiddles = job.length.layout->twiddles;
  const Matrix matrix(job.matrix, twiddles.block_lines);
  for (uint32_t column = 0; column < kLineLength; column += kLanes) {
    dechirp_and_transform_columns(job, column, matrix.columns(column));
  }
  double trace_sum = 0;
  LinePoints points;
  for (uint32_t line = 0; line < twiddles.block_lines; line += kLanes) {
    // Scattered rows would each keep their store waiting.
    if (job.powers.row_stride > 1) {
      const uint32_t rows = kLineLength * kLanes / kRowLanes;
      const uint32_t next =
          line / kRowLanes + 1 < job.length.block_panels() ? line / kRowLanes + 1 : 0;
      for (uint32_t row = 0; row < rows; ++row)
        __builtin_prefetch(
            &job.powers.at(next, line % kRowLanes / kLanes * rows + row) + (next == 0), 1, 2);
    }
    transform_lines(twiddles, matrix, line, points);
    trace_sum += scan_lines(job, line, points);
  }
  return trace_sum;
}

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
