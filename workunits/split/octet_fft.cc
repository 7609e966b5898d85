#include "workunits/split/octet_fft.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "workunits/split/octet_kernels.h"

namespace chirpgrid::split {
namespace {

std::complex<float> root_of_unity(ptrdiff_t power, ptrdiff_t order) {
  const double turns = static_cast<double>(power) / static_cast<double>(order);
  return std::complex<float>(std::polar(1.0, -2 * std::numbers::pi * turns));
}

OctetFft::Pass first_pass(ptrdiff_t length) {
  // The dearest come last, where there are no twiddles.
  constexpr std::array kRadices{8, 4, 2, 3, 5, 7, 11, 13};
  const auto* radix = std::ranges::find_if(kRadices, [&](int r) { return length % r == 0; });
  if (radix == kRadices.end()) throw std::invalid_argument("an FFT's length has too large a prime");
  OctetFft::Pass pass;
  pass.radix = *radix;
  pass.part = length / pass.radix;
  for (ptrdiff_t i = 0; i < pass.radix; ++i) pass.roots.push_back(root_of_unity(i, pass.radix));
  for (ptrdiff_t j = 0; j < pass.part; ++j) {
    for (ptrdiff_t i = 1; i < pass.radix; ++i)
      pass.twiddles.push_back(root_of_unity(i * j, length));
  }
  return pass;
}

}  // namespace

OctetFft::OctetFft(int length) : places_(length) {
  for (ptrdiff_t left = length; left > 1; left = passes_.back().part) {
    passes_.push_back(first_pass(left));
  }
  for (int bin = 0; bin < length; ++bin) {
    ptrdiff_t digits = bin;
    for (const Pass& pass : passes_) {
      places_[bin] += static_cast<int>(digits % pass.radix * pass.part);
      digits /= pass.radix;
    }
  }
}

void OctetFft::transform_rows(const std::complex<float>* rows, ptrdiff_t stride, Octet* out) const {
  transform_eight_rows(*this, rows, stride, out);
}

// Sample 8 m + l lies in lane l of octet m. Transforms over m, twiddles and transforms over l give
// the block's.
BlockFilter::BlockFilter() : fft_(kOctets), twiddles_(kOctets) {
  for (ptrdiff_t bin = 0; bin < kOctets; ++bin) {
    for (int lane = 0; lane < kOctetLanes; ++lane) {
      const std::complex<float> twiddle = root_of_unity(bin * lane, kLength);
      twiddles_[fft_.places()[bin]].real[lane] = twiddle.real();
      twiddles_[fft_.places()[bin]].imag[lane] = twiddle.imag();
    }
  }
}

// The gains are the real parts, and the fills the imaginary ones.
std::vector<Octet> BlockFilter::arrange(std::span<const float> gains,
                                        std::span<const float> fills) const {
  const float fill_scale = 1 / std::sqrt(float{kLength});
  std::vector<Octet> response(kOctets);
  for (int low = 0; low < kOctets; ++low) {
    const int place = fft_.places()[low];
    const int lane = place % kOctetLanes;
    for (int high = 0; high < kOctetLanes; ++high) {
      const int point = (high * kOctets + low) ^ (kLength / 2);
      response[place - lane + high].real[lane] = gains[point] / kLength;
      response[place - lane + high].imag[lane] = fills[point] * fill_scale;
    }
  }
  return response;
}

void BlockFilter::run(const Job& job) const { filter_block(fft_, twiddles_.data(), job); }

}  // namespace chirpgrid::split
