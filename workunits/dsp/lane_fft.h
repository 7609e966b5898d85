// Many Fourier transforms at once, one in each SIMD lane. A point is a vector of real parts and one
// of imaginary parts, so the code is that of a single scalar transform, and no butterfly needs a
// shuffle. It decimates in frequency, in place, and leaves the bins unsorted. Together that makes
// it several times as fast as FFTW's estimated plans. This is the plan; lane_fft-inl.h runs it.

#pragma once

#include <complex>
#include <cstddef>
#include <initializer_list>
#include <vector>

namespace chirpgrid {

// exp(-2 pi i power / order)
std::complex<float> root_of_unity(ptrdiff_t power, ptrdiff_t order);

// Unnormalised, with a negative exponent. It does not change, so threads may share it.
class LaneFft {
 public:
  // Cuts each run of radix * part values into `radix` shorter transforms.
  struct Pass {
    ptrdiff_t radix = 0;
    ptrdiff_t part = 0;
    std::vector<std::complex<float>> roots;     // Of unity, `radix` of them.
    std::vector<std::complex<float>> twiddles;  // radix - 1 for each value of a part.
  };

  // Each pass takes the radix that finishes the transform, or else the first that divides what is
  // left. Throws std::invalid_argument if there is none. The dearest are listed last, since the
  // last pass has no twiddles.
  explicit LaneFft(int length, std::initializer_list<int> radices = {8, 4, 2, 3, 5, 7, 11, 13});

  [[nodiscard]] const std::vector<Pass>& passes() const { return passes_; }
  // Where each bin ends up.
  [[nodiscard]] const std::vector<int>& places() const { return places_; }

 private:
  std::vector<Pass> passes_;
  std::vector<int> places_;
};

}  // namespace chirpgrid
