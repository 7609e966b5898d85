#pragma once

#include <complex>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "gpu/cuda/cufft_plans.h"
#include "gpu/cuda/runtime.h"
#include "gpu/cuda/stage_clock.h"
#include "gpu/seti/cuda/batch.h"
#include "gpu/seti/cuda/chunks.h"
#include "gpu/seti/cuda/gaussians.h"
#include "gpu/seti/cuda/spectra.h"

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

// A stream, and the memory that its batches reuse. Kernels of different streams overlap, which
// fills the gaps at their ends and pairs those that wait for memory with those that compute.
class BatchStream {
 public:
  static constexpr uint32_t kReplayedPairs = 96;

  explicit BatchStream(size_t workspace_bytes);

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  [[nodiscard]] size_t workspace_bytes() const { return workspace_bytes_; }
  [[nodiscard]] Arena workspace() const { return {workspace_.get(), workspace_bytes_}; }

  // What is queued here from now on waits for what `other` has been given so far.
  void follow(const BatchStream& other) const;
  // Sleeps until all is done.
  void finish() const;

  // Has the effect of queue(jobs), for kReplayedPairs jobs on the card. The first call with a `key`
  // records the launches as a graph, and later ones cost the host a single launch.
  void replay(int key, const PairJob* jobs, const std::function<void(const PairJob*)>& queue);
  template <class Predicate>
  void forget_graphs(Predicate is_stale_key) {
    std::erase_if(graphs_, [&](const auto& graph) { return is_stale_key(graph.first); });
  }

 private:
  using Graph = std::unique_ptr<std::remove_pointer_t<cudaGraph_t>, Releaser<cudaGraphDestroy>>;
  using GraphExec =
      std::unique_ptr<std::remove_pointer_t<cudaGraphExec_t>, Releaser<cudaGraphExecDestroy>>;

  Stream stream_ = make_stream();
  Event mark_ = make_event();
  size_t workspace_bytes_;
  DeviceArray<std::byte> workspace_;
  DeviceArray<PairJob> replayed_jobs_ = make_device_array<PairJob>(kReplayedPairs);
  std::map<int, GraphExec> graphs_;
};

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
    return path_ == Path::kOnePass && range_.clock == nullptr;
  }
  [[nodiscard]] bool uses_bands() const { return path_ == Path::kBands; }
  // Queues the pairs in batches of at most `batch_pairs`, which is at most most_pairs. If it uses
  // bands, they all have the band_chirp of `first_chirp`.
  void queue(Batch pairs, uint64_t first_chirp, uint32_t batch_pairs,
             const BatchStream& batches) const;

 private:
  enum class Path { kTiny, kOnePass, kBands, kCufft };

  [[nodiscard]] Path choose_path() const;
  [[nodiscard]] bool needs_powers() const;
  [[nodiscard]] size_t pair_bytes() const;
  [[nodiscard]] uint32_t series_per_pair() const {
    return length_.fft_length * length_.chunks.count;
  }
  [[nodiscard]] SpectraJob describe_spectra(const Batch& batch, float* powers) const;
  void queue_batch(const Batch& batch, const Bands& bands, Arena arena, cudaStream_t stream) const;
  void queue_bands(const SpectraJob& job, const Bands& bands, Arena arena,
                   cudaStream_t stream) const;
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
