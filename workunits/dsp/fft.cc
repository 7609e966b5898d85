#include "workunits/dsp/fft.h"

#include <hwy/aligned_allocator.h>

#include <cstring>
#include <numbers>

#include "workunits/dsp/fft_plans.h"
#include "workunits/dsp/fft_split.h"
#include "workunits/dsp/fftw_plan.h"

namespace chirpgrid {
namespace {

template <class Real>
void transform_by_fftw(const std::complex<Real>* in, size_t length, ExponentSign sign,
                       std::complex<Real>* out) {
  using Plans = FftPlans<FftwPlan<Real>>;
  static Plans negative([](size_t n) { return FftwPlan<Real>(FftwKind::kNegative, n); });
  static Plans positive([](size_t n) { return FftwPlan<Real>(FftwKind::kPositive, n); });
  const FftwPlan<Real>& plan = (sign == ExponentSign::kNegative ? negative : positive).get(length);
  plan.run(reinterpret_cast<const Real*>(in), reinterpret_cast<Real*>(out));
}

size_t reversed_bits(size_t index, size_t count) {
  size_t reversed = 0;
  for (; count > 1; count /= 2, index /= 2) reversed = 2 * reversed + index % 2;
  return reversed;
}

// FFTW's estimated plans take four times as long for each point once a transform outgrows the first
// cache, so a long one is split into rows that fit it.
template <class Real>
void transform(std::span<const std::complex<Real>> in, ExponentSign sign, std::complex<Real>* out) {
  constexpr size_t kRowsAtOnce = 64 / sizeof(*out);  // Their bins fill whole cache lines.
  constexpr size_t kLongestRow = 2048;
  if (in.size() <= 2 * kLongestRow) return transform_by_fftw(in.data(), in.size(), sign, out);

  size_t rows = 16;
  while (in.size() / rows > kLongestRow) rows *= 4;
  const size_t row_length = in.size() / rows;
  const size_t padded_length = row_length + kRowsAtOnce;  // Or the rows would share cache sets.
  const auto memory = hwy::AllocateAligned<Real>(2 * (in.size() + kRowsAtOnce * padded_length));
  if (!memory) throw std::bad_alloc();
  auto* split = reinterpret_cast<std::complex<Real>*>(memory.get());
  std::complex<Real>* bins = split + in.size();
  split_into_rows(in, sign, row_length, split);
  for (size_t first = 0; first < rows; first += kRowsAtOnce) {
    for (size_t row = 0; row < kRowsAtOnce; ++row) {
      transform_by_fftw(split + reversed_bits(first + row, rows) * row_length, row_length, sign,
                        bins + row * padded_length);
    }
    for (size_t k = 0; k < row_length; ++k) {
      for (size_t row = 0; row < kRowsAtOnce; ++row) {
        std::memcpy(&out[k * rows + first + row], &bins[row * padded_length + k], sizeof(*out));
      }
    }
  }
}

// exp(-i pi k / (2 length)), for k under half the length.
std::vector<std::complex<double>> make_quarter_turns(size_t length) {
  std::vector<std::complex<double>> turns(length / 2);
  const double step = -std::numbers::pi / static_cast<double>(2 * length);
  for (size_t k = 0; k < length / 2; ++k) turns[k] = std::polar(1.0, step * static_cast<double>(k));
  return turns;
}

}  // namespace

void fourier_transform(std::span<const std::complex<double>> in, ExponentSign sign,
                       std::span<std::complex<double>> out) {
  transform(in, sign, out.data());
}

void fourier_transform(std::span<const std::complex<float>> in, ExponentSign sign,
                       std::span<std::complex<float>> out) {
  transform(in, sign, out.data());
}

// FFTW's own takes four times as long. With the even values in order and then the odd ones
// backwards, it is a real Fourier transform and a twiddle. That in turn is a complex one of half
// the length, whose bins k and -k give the transforms of its real and imaginary parts.
std::vector<double> cosine_transform(std::span<const double> in) {
  static FftPlans<std::vector<std::complex<double>>> twiddles(make_quarter_turns);
  const size_t half = in.size() / 2;
  std::vector<std::complex<double>> packed(half);
  for (size_t i = 0; i < half / 2; ++i) {
    packed[i] = {in[4 * i], in[4 * i + 2]};
    packed[half - 1 - i] = {in[4 * i + 3], in[4 * i + 1]};
  }
  std::vector<std::complex<double>> bins(half);
  fourier_transform(packed, ExponentSign::kNegative, bins);

  const std::vector<std::complex<double>>& turns = twiddles.get(in.size());
  std::vector<double> out(half);
  for (size_t k = 0; k < half; ++k) {
    const std::complex<double> mirror = std::conj(bins[(half - k) & (half - 1)]);
    const std::complex<double> twice = turns[k] * turns[k];
    const std::complex<double> odd = std::complex<double>(0, -1) * (bins[k] - mirror);
    out[k] = (turns[k] * (bins[k] + mirror + twice * twice * odd)).real();
  }
  return out;
}

}  // namespace chirpgrid
