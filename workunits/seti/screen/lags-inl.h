// A long spectrum's autocorrelation: the cosine transform of its powers, by way of a complex
// transform of half the length.

#include "workunits/seti/screen/kernels.h"
#include "workunits/seti/screen/transform-inl.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

// Makhoul's order for a cosine transform is the even bins rising, then the odd bins falling. Each
// two of those make a complex point, so four Rows of powers give one of points at either end.
void pack_powers(PowerRows powers, uint32_t lines, const Matrix& matrix) {
  const uint32_t panels = 2 * lines / kRowLanes;
  const int panel_bits = std::countr_zero(panels);
  const uint32_t step = std::max(panels, 4U);
  for (uint32_t start = 0; start < step; start += 4) {
    for (uint32_t first = start; first < panels * kLineLength; first += step) {
      HWY_ALIGN std::array<float, size_t{4} * kRowLanes> in_order;
      for (uint32_t i = 0; i < 4; ++i) {
        const Row& row = powers.at((first + i) & (panels - 1), (first + i) >> panel_bits);
        for (uint32_t lane = 0; lane < kRowLanes; lane += kLanes) {
          hn::Store(load(row, lane), kFloats, &in_order[i * kRowLanes + lane]);
        }
      }
      const uint32_t line = first / 4 / kLineStrips;
      for (uint32_t lane = 0; lane < kRowLanes; lane += kLanes) {
        const uint32_t column = first / 4 % kLineStrips * kRowLanes + lane;
        std::array<Floats, 4> bins;
        hn::LoadInterleaved4(kFloats, &in_order[size_t{4} * lane], bins[0], bins[1], bins[2],
                             bins[3]);
        copy(Complexes{bins[0], bins[2]}, matrix.columns(column)[line]);
        copy(Complexes{hn::Reverse(kFloats, bins[3]), hn::Reverse(kFloats, bins[1])},
             matrix.columns(kLineLength - kLanes - column)[lines - 1 - line]);
      }
    }
  }
}

// The packed powers' transform, with bin = line + lines * row at row * stride + line. The gap after
// each row spreads the rows over cache sets.
struct Planes {
  float* real;
  float* imag;
  size_t stride;
};

void store_lines(const TransformTwiddles& twiddles, const LinePoints& points, uint32_t first_line,
                 Planes planes) {
  for (size_t row = 0; row < kLineLength; ++row) {
    const Complexes& value = points[twiddles.place_of_row[row]];
    hn::Store(value.real, kFloats, planes.real + row * planes.stride + first_line);
    hn::Store(value.imag, kFloats, planes.imag + row * planes.stride + first_line);
  }
}

// With Z the packed powers' transform, and M = conj(Z[count - lag]), twice a lag's value is
// Re(even * (Z[lag] + M)) + Im(odd * (Z[lag] - M)).
void unpack_lags(const CosineTwiddles& twiddles, Planes planes, float* HWY_RESTRICT lags) {
  const size_t lines = twiddles.half.lines;
  for (size_t row = 0; row < kLineLength; ++row) {
    const size_t mirror_row = (kLineLength - 1 - row) * planes.stride;
    // The mirror of a row's first bin is the first of the row after the mirror's.
    const size_t next_row = (kLineLength - row) % kLineLength * planes.stride;
    planes.real[mirror_row + lines] = planes.real[next_row];
    planes.imag[mirror_row + lines] = planes.imag[next_row];
  }
  for (size_t row = 0; row < kLineLength; ++row) {
    for (size_t line = 0; line < lines; line += kLanes) {
      const size_t lag = row * lines + line;
      const size_t at = row * planes.stride + line;
      const size_t mirror = (kLineLength - 1 - row) * planes.stride + lines - line - (kLanes - 1);
      const Complexes own{hn::Load(kFloats, planes.real + at), hn::Load(kFloats, planes.imag + at)};
      const Floats real = hn::Reverse(kFloats, hn::LoadU(kFloats, planes.real + mirror));
      const Floats imag = hn::Reverse(kFloats, hn::LoadU(kFloats, planes.imag + mirror));
      const size_t strip = lag % kLineLength / kRowLanes;
      const Complexes even = load(twiddles.even.fine[strip], lag % kRowLanes) *
                             twiddles.even.coarse[lag / kLineLength] *
                             Complexes{own.real + real, own.imag - imag};
      const Complexes odd = load(twiddles.odd.fine[strip], lag % kRowLanes) *
                            twiddles.odd.coarse[lag / kLineLength] *
                            Complexes{own.real - real, own.imag + imag};
      hn::Store(even.real + odd.imag, kFloats, lags + lag);
    }
  }
}

void lag_kernel(const CosineTwiddles& twiddles, PowerRows powers, Row* matrix_memory,
                Row* plane_memory) {
  const uint32_t lines = twiddles.half.lines;
  const Matrix matrix(matrix_memory, lines);
  pack_powers(powers, lines, matrix);
  for (uint32_t column = 0; column < kLineLength; column += kLanes) {
    transform_columns(twiddles.half, matrix.columns(column));
  }

  const size_t stride = lines + kRowLanes;
  const Planes planes{floats(plane_memory), floats(plane_memory) + (kLineLength + 1) * stride,
                      stride};
  LinePoints points;
  for (uint32_t line = 0; line < lines; line += kLanes) {
    transform_lines(twiddles.half, matrix, line, points);
    store_lines(twiddles.half, points, line, planes);
  }
  unpack_lags(twiddles, planes, floats(matrix_memory));
}

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
