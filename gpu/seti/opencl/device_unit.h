// A unit's samples and tables on the device. Its memory is kept from unit to unit.

#pragma once

#include <complex>
#include <span>
#include <vector>

#include "gpu/opencl/queue.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid::opencl {

// What the kernels read for one FFT length.
struct DeviceLength {
  explicit DeviceLength(Device& device)
      : inverse_means(device), largest_chunk_means(device), fold_table(device) {}

  Buffer inverse_means;  // 1 / each spectrum's mean power, or 0 for silence.
  float largest_mean = 0;
  Buffer largest_chunk_means;
  Buffer fold_table;
  uint32_t fold_groups = 0;  // In a series.
};

struct DeviceUnit {
  explicit DeviceUnit(Device& device) : samples(device), gaussian_weights(device) {}

  void load(Plan new_plan, std::span<const std::complex<float>> values, Queue& queue);

  Plan plan;
  Buffer samples;
  Buffer gaussian_weights;
  std::vector<DeviceLength> lengths;  // At least as many as the plan's.
};

}  // namespace chirpgrid::opencl
