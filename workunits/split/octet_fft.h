// Eight transforms at once, one in each lane of a vector. No butterfly needs a shuffle and the bins
// are left unsorted, which makes them several times as fast as FFTW's estimated plans.

#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace chirpgrid::split {

inline constexpr int kOctetLanes = 8;
using OctetParts = float __attribute__((vector_size(kOctetLanes * sizeof(float))));

// Eight complex values.
struct alignas(64) Octet {
  OctetParts real;
  OctetParts imag;
};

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

  // Row r starts at rows[r * stride] and goes to lane r. The rows are read, and `out` is written,
  // up to the next multiple of 4.
  void transform_rows(const std::complex<float>* rows, ptrdiff_t stride, Octet* out) const;

  [[nodiscard]] const std::vector<Pass>& passes() const { return passes_; }
  // Where each bin ends up.
  [[nodiscard]] const std::vector<int>& places() const { return places_; }

 private:
  std::vector<Pass> passes_;
  std::vector<int> places_;
};

// Circular convolution of one block. Threads may share it.
class BlockFilter {
 public:
  static constexpr int kLength = 4096;
  static constexpr int kOctets = kLength / kOctetLanes;

  struct Job {
    const std::complex<float>* block;
    const Octet* response;  // From arrange().
    uint32_t seed;          // Each gives its own noise.
    Octet* work;            // kOctets of them.
    // The result from this sample on. It and the size of `out` are multiples of kOctetLanes.
    ptrdiff_t first_out;
    std::span<std::complex<float>> out;
  };

  BlockFilter();

  // For each bin from -0.5 of the rate on: its gain in amplitude, and the amplitude of the noise to
  // add, which is 1 for a power of 1.
  [[nodiscard]] std::vector<Octet> arrange(std::span<const float> gains,
                                           std::span<const float> fills) const;
  void run(const Job& job) const;

 private:
  OctetFft fft_;
  std::vector<Octet> twiddles_;
};

}  // namespace chirpgrid::split
