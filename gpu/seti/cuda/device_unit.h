#pragma once

#include <complex>
#include <span>
#include <vector>

#include "gpu/cuda/runtime.h"
#include "gpu/seti/cuda/chunks.h"

namespace chirpgrid::cuda {

// What the kernels read for one FFT length. Pointers are to the card's memory.
struct DeviceLength {
  const float* inverse_means = nullptr;
  float largest_mean = 0;
  const float* largest_chunk_means = nullptr;
  uint32_t* trace_signs = nullptr;
  FoldTable folds{};
};

// A unit's samples and tables on the card. Its memory is kept from unit to unit.
class DeviceUnit {
 public:
  DeviceUnit();

  // The unit is ready once `stream` has got this far.
  void load(Plan plan, std::span<const std::complex<float>> samples, cudaStream_t stream);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const float2* samples() const { return samples_; }
  [[nodiscard]] const float* gaussian_weights() const { return gaussian_weights_; }
  [[nodiscard]] const DeviceLength& length(size_t index) const { return lengths_[index]; }

 private:
  DeviceArray<std::byte> memory_;
  Plan plan_;
  const float2* samples_ = nullptr;
  const float* gaussian_weights_ = nullptr;
  std::vector<DeviceLength> lengths_;
};

}  // namespace chirpgrid::cuda
