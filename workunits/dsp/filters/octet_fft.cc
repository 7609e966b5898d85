#include "workunits/dsp/filters/octet_fft.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <stdexcept>

namespace chirpgrid::split {
namespace {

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

std::complex<float> root_of_unity(ptrdiff_t power, ptrdiff_t order) {
  const double turns = static_cast<double>(power) / static_cast<double>(order);
  return std::complex<float>(std::polar(1.0, -2 * std::numbers::pi * turns));
}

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

}  // namespace chirpgrid::split
