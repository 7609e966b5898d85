// Long spectra and autocorrelations, in two passes that each stay in the first-level cache.
//
// The points are a matrix, n = 256 * line + column. Pass one transforms down the columns, which lie
// in the lanes, and de-chirps as it reads. Pass two turns the matrix over, so that lines lie in the
// lanes, transforms along them, and squares as it writes: bin = line + lines * column.
// Twin: short_spectra-inl.h, which does the same with FFTW.

#include <algorithm>
#include <bit>

#include "gpu/seti/cpu/dechirp-inl.h"
#include "workunits/dsp/lane_fft-inl.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

using namespace lane_fft::HWY_NAMESPACE;

// The matrix between the passes. Each vector's worth of columns has its lines together.
class Matrix {
 public:
  Matrix(std::vector<Row>& buffer, uint32_t lines)
      : stride_(lines + 1),  // Odd, to spread a line over cache sets.
        points_(reinterpret_cast<Complexes*>(at_least(buffer, stride_ * 2 * kLineStrips))) {}

  [[nodiscard]] Complexes* columns(uint32_t first) const {
    return points_ + first / kLanes * stride_;
  }

 private:
  size_t stride_;
  Complexes* points_;
};

constexpr uint32_t kBlockLanes = HWY_MIN(kLanes, 4);
using Block = std::array<Floats, kBlockLanes>;

// Four floats from each of the lines 0, 4, 8...
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const float* from, const size_t* lines) {
  constexpr size_t kCount = hn::MaxLanes(Tag());
  if constexpr (kCount <= kBlockLanes) {
    return hn::Load(tag, from + lines[0] * 2 * kLanes);
  } else {
    const hn::Half<Tag> half;
    return Combine(tag, load_blocks(half, from, lines + kCount / 2),
                   load_blocks(half, from, lines));
  }
}

// Four neighbouring columns, with `lines` in the lanes.
HWY_INLINE Block load_transposed(const float* from, const size_t* lines) {
#if HWY_TARGET == HWY_SCALAR
  return {load_blocks(kFloats, from, lines)};
#else
  Block in;
  for (uint32_t i = 0; i < 4; ++i) in[i] = load_blocks(kFloats, from, lines + i);
  const Floats low_even = hn::InterleaveLower(kFloats, in[0], in[2]);
  const Floats low_odd = hn::InterleaveLower(kFloats, in[1], in[3]);
  const Floats high_even = hn::InterleaveUpper(kFloats, in[0], in[2]);
  const Floats high_odd = hn::InterleaveUpper(kFloats, in[1], in[3]);
  return {hn::InterleaveLower(kFloats, low_even, low_odd),
          hn::InterleaveUpper(kFloats, low_even, low_odd),
          hn::InterleaveLower(kFloats, high_even, high_odd),
          hn::InterleaveUpper(kFloats, high_even, high_odd)};
#endif
}

// The passes from `pass` on, by fours and then the last 4, 8 or 16 points at once. It goes depth
// first, to stay in the cache.
template <size_t kSize>
HWY_NOINLINE void finish_columns(const Pass* pass, Complexes* points) {
  if constexpr (kSize < 16) {
    run_pass_from<kSize>(*pass, 1, FromMemory<Complexes>{points}, points);
  } else if constexpr (kSize == 16) {
    butterfly_of_16(points, [points](size_t bin, Complexes x) HWY_ATTR { copy(x, points[bin]); });
  } else {
    run_pass_from<4>(*pass, kSize / 4, FromMemory<Complexes>{points}, points);
    for (size_t i = 0; i < kSize; i += kSize / 4) finish_columns<kSize / 4>(pass + 1, points + i);
  }
}

// Pass one, for a vector's worth of columns of 16 to 4096 lines.
template <class Source>
HWY_INLINE void transform_columns(const TransformTwiddles& twiddles, Source source,
                                  Complexes* points) {
  static constexpr std::array kFinish{
      finish_columns<4>,   finish_columns<8>,   finish_columns<16>,
      finish_columns<32>,  finish_columns<64>,  finish_columns<128>,
      finish_columns<256>, finish_columns<512>, finish_columns<1024>};
  const Pass* passes = twiddles.down_columns.passes().data();
  const size_t part = twiddles.lines / 4;
  run_pass_from<4>(passes[0], part, source, points);
  for (size_t i = 0; i < 4; ++i) kFinish[std::countr_zero(part / 4)](passes + 1, points + i * part);
}

// Fetches kLanes lines of what pass one left, and turns them by the factors between the passes.
HWY_NOINLINE void fetch_lines(const TransformTwiddles& twiddles, Matrix matrix, uint32_t first_line,
                              Complexes* HWY_RESTRICT out) {
  constexpr uint32_t kColumnsAhead = 32;
  const TransformTwiddles::Crossing& crossing = twiddles.crossings[first_line / kRowLanes];
  const uint32_t lane = first_line % kRowLanes;
  std::array<size_t, kLanes> lines{};
  std::copy_n(&twiddles.place_of_line[first_line], kLanes, lines.begin());

  for (uint32_t first = 0; first < kLineLength; first += kLanes) {
    const Complexes* ahead = matrix.columns(std::min(first + kColumnsAhead, kLineLength - 1));
    for (const size_t line : lines) prefetch(ahead[line]);
    const auto* from = reinterpret_cast<const float*>(matrix.columns(first));
    const Complexes coarse = load(crossing.coarse[first / kRowLanes], lane);
    const ComplexRow* fine = &crossing.fine[first % kRowLanes];
    for (size_t block = 0; block < kLanes; block += kBlockLanes) {
      const Block real = load_transposed(from + block, lines.data());
      const Block imag = load_transposed(from + block + kLanes, lines.data());
      for (size_t i = 0; i < kBlockLanes; ++i) {
        copy(Complexes{real[i], imag[i]} * (coarse * load(fine[block + i], lane)), *out++);
      }
    }
  }
}

// Pass two. It calls output(bin, value) with a vector's worth of neighbouring bins, straight from
// the last butterflies.
template <class Output>
HWY_NOINLINE void transform_lines(const TransformTwiddles& twiddles, Matrix matrix, Output output) {
  static_assert(kLineLength == 4 * 4 * 16);
  const std::vector<Pass>& passes = twiddles.along_lines.passes();
  const size_t lines = twiddles.lines;
  std::array<Complexes, kLineLength> points;
  for (uint32_t line = 0; line < lines; line += kLanes) {
    fetch_lines(twiddles, matrix, line, points.data());
    run_pass_from<4>(passes[0], 64, FromMemory<Complexes>{points.data()}, points.data());
    for (size_t place = 0; place < kLineLength; place += 16) {
      Complexes* own = &points[place];
      if (place % 64 == 0) run_pass_from<4>(passes[1], 16, FromMemory<Complexes>{own}, own);
      const uint32_t* bins = &twiddles.bin_at_place[place];
      butterfly_of_16(own,
                      [&](size_t i, Complexes x) HWY_ATTR { output(size_t{line} + bins[i], x); });
    }
  }
}

struct ToPowers {
  float* powers;

  HWY_INLINE void operator()(size_t bin, Complexes value) const {
    hn::Store(power(value), kFloats, powers + bin);
  }
};

float* long_power_kernel(const PairContext& pair, uint32_t spectrum, SpectrumBuffers& buffers) {
  const TransformTwiddles& twiddles = *pair.tables().twiddles;
  const Matrix matrix(buffers.in, twiddles.lines);
  for (uint32_t column = 0; column < kLineLength; column += kLanes) {
    const DechirpedColumns samples(pair.unit(), buffers.phases, size_t{spectrum} * twiddles.lines,
                                   twiddles.lines, column);
    transform_columns(twiddles, samples, matrix.columns(column));
  }
  float* powers = at_least_floats(buffers.powers, pair.length().fft_length);
  transform_lines(twiddles, matrix, ToPowers{powers});
  return powers;
}

// Makhoul's order for a cosine transform is the even bins rising, then the odd bins falling. Each
// two of those make a complex point.
void pack_powers(const float* powers, uint32_t lines, const Matrix& matrix) {
  for (uint32_t line = 0; line < lines / 2; ++line) {
    for (uint32_t column = 0; column < kLineLength; column += kLanes) {
      std::array<Floats, 4> bins;
      hn::LoadInterleaved4(kFloats, powers, bins[0], bins[1], bins[2], bins[3]);
      powers += size_t{4} * kLanes;
      copy(Complexes{bins[0], bins[2]}, matrix.columns(column)[line]);
      copy(Complexes{hn::Reverse(kFloats, bins[3]), hn::Reverse(kFloats, bins[1])},
           matrix.columns(kLineLength - kLanes - column)[lines - 1 - line]);
    }
  }
}

struct ToPlanes {
  float* real;
  float* imag;

  HWY_INLINE void operator()(size_t bin, Complexes value) const {
    hn::Store(value.real, kFloats, real + bin);
    hn::Store(value.imag, kFloats, imag + bin);
  }
};

// With Z the packed powers' transform, and M = conj(Z[count - lag]), twice a lag's value is
// Re(even * (Z[lag] + M)) + Im(odd * (Z[lag] - M)).
void unpack_lags(const CosineTwiddles& twiddles, ToPlanes planes, uint32_t count, float* lags) {
  planes.real[count] = planes.real[0];
  planes.imag[count] = planes.imag[0];
  for (size_t first = 0; first < count; first += kLineLength) {
    const Complexes even_turn = all(twiddles.even.coarse[first / kLineLength]);
    const Complexes odd_turn = all(twiddles.odd.coarse[first / kLineLength]);
    for (size_t strip = 0; strip < kLineStrips; ++strip) {
      for (uint32_t lane = 0; lane < kRowLanes; lane += kLanes) {
        const size_t lag = first + strip * kRowLanes + lane;
        const size_t mirror = count - lag - (kLanes - 1);
        const Complexes own{hn::Load(kFloats, planes.real + lag),
                            hn::Load(kFloats, planes.imag + lag)};
        const Floats real = hn::Reverse(kFloats, hn::LoadU(kFloats, planes.real + mirror));
        const Floats imag = hn::Reverse(kFloats, hn::LoadU(kFloats, planes.imag + mirror));
        const Complexes even = load(twiddles.even.fine[strip], lane) * even_turn *
                               Complexes{own.real + real, own.imag - imag};
        const Complexes odd = load(twiddles.odd.fine[strip], lane) * odd_turn *
                              Complexes{own.real - real, own.imag + imag};
        hn::Store(even.real + odd.imag, kFloats, lags + lag);
      }
    }
  }
}

const float* long_lag_kernel(const PairContext& pair, const float* powers,
                             SpectrumBuffers& buffers) {
  const CosineTwiddles& twiddles = *pair.tables().cosine_twiddles;
  const uint32_t lines = twiddles.half.lines;
  const Matrix matrix(buffers.in, lines);
  pack_powers(powers, lines, matrix);
  for (uint32_t column = 0; column < kLineLength; column += kLanes) {
    Complexes* points = matrix.columns(column);
    transform_columns(twiddles.half, FromMemory<Complexes>{points}, points);
  }

  const uint32_t count = lines * kLineLength;
  const size_t plane_size = count + kRowLanes;
  float* real = at_least_floats(buffers.out, 2 * plane_size);
  const ToPlanes planes{real, real + plane_size};
  transform_lines(twiddles.half, matrix, planes);

  float* lags = at_least_floats(buffers.in, count);
  unpack_lags(twiddles, planes, count, lags);
  return lags;
}

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
