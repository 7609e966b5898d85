#pragma once

#include <functional>
#include <map>

#include "gpu/cuda/runtime.h"
#include "gpu/seti/cuda/batch.h"

namespace chirpgrid::cuda {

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

}  // namespace chirpgrid::cuda
