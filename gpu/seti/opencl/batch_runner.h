// Queues the kernels that screen a batch, and holds the memory that batches reuse.

#pragma once

#include "gpu/opencl/long_fft.h"
#include "gpu/seti/opencl/device_unit.h"
#include "gpu/seti/opencl/range_output.h"

namespace chirpgrid::opencl {

class BatchRunner {
 public:
  // All three must outlast it.
  BatchRunner(Queue& queue, const DeviceUnit& unit, RangeOutput& output, size_t workspace_bytes);

  // How many pairs like this one a batch may have.
  [[nodiscard]] uint32_t most_pairs(Pair like) const;
  void run(Pair like, uint32_t first_job, uint32_t jobs);

 private:
  struct Work {
    const LengthPlan& length;
    const DeviceLength& tables;
    Batch batch;
    bool pulses;

    [[nodiscard]] size_t samples() const { return size_t{batch.jobs} << batch.sample_bits; }
    [[nodiscard]] size_t series() const {
      return size_t{batch.jobs} * length.chunks.count * length.fft_length;
    }
    [[nodiscard]] bool needs_powers() const {
      return length.autocorrelations || length.gaussians || length.triplets || pulses;
    }
  };

  [[nodiscard]] Kernel kernel(const char* file, const char* name, const char* stage,
                              const std::string& defines = {}) const;
  [[nodiscard]] size_t word_bytes() const { return sizeof(uint16_t) * word_bins_; }
  [[nodiscard]] bool fits_local_memory(TileShape shape) const;
  [[nodiscard]] TileShape choose_tiles(const LengthPlan& length) const;
  [[nodiscard]] size_t few_groups(size_t most) const;

  void screen_spectra(const Work& work);
  void screen_lags(const Work& work);
  void screen_gaussians(const Work& work);
  void screen_chunks(const Work& work);
  void screen_pulses(const Work& work);
  // Launches a kernel whose first parameters are CHUNK_PARAMETERS.
  void launch_on_chunks(Kernel& kernel, Grid grid, const Work& work, const auto&... arguments);

  Queue& queue_;
  Device& device_ = queue_.device();
  const DeviceUnit& unit_;
  RangeOutput& output_;
  size_t workspace_bytes_;
  // A CPU's vector instructions fold more bins at once.
  uint32_t word_bins_ = device_.wants_gpu_kernels() ? 2 : 8;

  LongFft long_fft_{queue_};
  Kernel dechirp_columns_;
  Kernel long_spectra_;
  Kernel short_spectra_;
  Kernel shortest_spectra_;
  Kernel lag_columns_;
  Kernel long_lag_columns_;
  Kernel lags_;
  Kernel gaussians_;
  Kernel summaries_;
  Kernel triplets_;
  Kernel local_folds_;
  Kernel tiles_;
  Kernel global_folds_;
  Kernel fine_folds_;

  Buffer powers_{device_};
  Buffer scratch_{device_};  // The rows of long spectra, then the lags' columns, then tiles.
  Buffer inverse_means_{device_};
  Buffer best_excesses_{device_};
  Buffer triplet_series_{device_};
  Buffer hits_{device_};
};

}  // namespace chirpgrid::opencl
