#pragma once

#include <span>

#include "gpu/cuda/cufft_plans.h"
#include "gpu/cuda/stage_clock.h"
#include "gpu/seti/cuda/batch_stream.h"
#include "gpu/seti/cuda/device_unit.h"
#include "gpu/seti/cuda/gaussians.h"
#include "gpu/seti/cuda/spectra.h"

namespace chirpgrid::cuda {

// What stays the same for the batches of one range.
struct RangeSettings {
  const DeviceUnit& unit;
  CufftPlans& cufft;
  BlockLimits limits;
  bool plain;                // Take cuFFT's path at every length.
  double launch_operations;  // About the most work for one kernel.
  GaussianJob gaussians;
  StageClock* clock;  // May be null.
};

// Queues the kernels for pairs of one length that all have, or all lack, a pulse search.
class BatchRunner {
 public:
  BatchRunner(const RangeSettings& range, Pair like);

  [[nodiscard]] uint32_t most_pairs(size_t workspace_bytes) const;
  // Whether its launches are the same from range to range, while the settings are.
  [[nodiscard]] bool can_be_replayed() const {
    return path_ != Path::kCufft && range_.clock == nullptr;
  }
  // Queues the pairs in batches of `batch_pairs`, which is at most most_pairs.
  void queue(Batch pairs, uint32_t batch_pairs, const BatchStream& batches) const;

 private:
  enum class Path { kOnePass, kTwoPasses, kCufft };

  [[nodiscard]] Path choose_path() const;
  [[nodiscard]] bool needs_powers() const;
  [[nodiscard]] size_t pair_bytes() const;
  [[nodiscard]] uint32_t series_per_pair() const {
    return length_.fft_length * length_.chunks.count;
  }
  void queue_batch(const Batch& batch, const BatchStream& batches) const;
  void queue_two_passes(const SpectraJob& job, Arena arena, cudaStream_t stream) const;
  void queue_cufft(const SpectraJob& job, Arena arena, cudaStream_t stream) const;
  void queue_chunks(const SpectraJob& spectra, Arena arena, cudaStream_t stream) const;
  void mark(std::string_view stage, cudaStream_t stream) const;

  const RangeSettings& range_;
  const Plan& plan_;
  const LengthPlan& length_;
  const DeviceLength& tables_;
  bool pulses_;
  Path path_;
  FoldTiles tiles_{};
};

}  // namespace chirpgrid::cuda
