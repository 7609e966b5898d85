#pragma once

#include <complex>
#include <memory>

#include "workunits/search/fft.h"

struct fftwf_plan_s;

namespace chirpgrid {

// Unnormalised single-precision transforms of any length. Any thread may run them.
class FloatFft {
 public:
  FloatFft(int length, ExponentSign sign);

  // The two must not overlap, and must be aligned as a std::vector's data is.
  void run(const std::complex<float>* in, std::complex<float>* out) const;

 private:
  struct Destroy {
    void operator()(fftwf_plan_s* plan) const;
  };

  std::unique_ptr<fftwf_plan_s, Destroy> plan_;
};

}  // namespace chirpgrid
