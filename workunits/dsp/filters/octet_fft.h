// The plan of many transforms at once, one in each lane of a vector. No butterfly needs a shuffle
// and the bins are left unsorted, which makes them several times as fast as FFTW's estimated plans.

#pragma once

#include <complex>
#include <cstddef>
#include <vector>

namespace chirpgrid::split {

// exp(-2 pi i power / order)
std::complex<float> root_of_unity(ptrdiff_t power, ptrdiff_t order);

// Unnormalised, with a negative exponent. It does not change, so threads may share it.
class OctetFft {
 public:
  // Cuts each run of radix * part values into `radix` shorter transforms.
  struct Pass {
    ptrdiff_t radix = 0;
    ptrdiff_t part = 0;
    std::vector<std::complex<float>> roots;     // Of unity, `radix` of them.
    std::vector<std::complex<float>> twiddles;  // radix - 1 for each value of a part.
  };

  // Throws std::invalid_argument if the length has a prime factor over 13.
  explicit OctetFft(int length);

  [[nodiscard]] const std::vector<Pass>& passes() const { return passes_; }
  // Where each bin ends up.
  [[nodiscard]] const std::vector<int>& places() const { return places_; }

 private:
  std::vector<Pass> passes_;
  std::vector<int> places_;
};

}  // namespace chirpgrid::split
