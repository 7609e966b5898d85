#include "workunits/dsp/lane_fft.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

namespace chirpgrid {
namespace {

LaneFft::Pass first_pass(ptrdiff_t length, std::initializer_list<int> radices) {
  const int* radix = std::ranges::find(radices, length);
  if (radix == radices.end())
    radix = std::ranges::find_if(radices, [&](int r) { return length % r == 0; });
  if (radix == radices.end()) throw std::invalid_argument("an FFT's length has too large a prime");
  LaneFft::Pass pass;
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

LaneFft::LaneFft(int length, std::initializer_list<int> radices) : places_(length) {
  for (ptrdiff_t left = length; left > 1; left = passes_.back().part) {
    passes_.push_back(first_pass(left, radices));
  }
  for (int bin = 0; bin < length; ++bin) {
    ptrdiff_t digits = bin;
    for (const Pass& pass : passes_) {
      places_[bin] += static_cast<int>(digits % pass.radix * pass.part);
      digits /= pass.radix;
    }
  }
}

}  // namespace chirpgrid
