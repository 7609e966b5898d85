#include "gpu/seti/cuda/batch_stream.h"

namespace chirpgrid::cuda {

BatchStream::BatchStream(size_t workspace_bytes)
    : workspace_bytes_(workspace_bytes),
      workspace_(make_device_array<std::byte>(workspace_bytes)) {}

void BatchStream::follow(const BatchStream& other) const {
  record(other.mark_, other.stream());
  check(cudaStreamWaitEvent(stream(), other.mark_.get()), "order its streams");
}

void BatchStream::finish() const {
  record(mark_, stream());
  check(cudaEventSynchronize(mark_.get()), "run the search's kernels");
}

void BatchStream::replay(int key, const PairJob* jobs,
                         const std::function<void(const PairJob*)>& queue) {
  GraphExec& executable = graphs_[key];
  if (!executable) {
    check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeRelaxed), "record a graph");
    queue(replayed_jobs_.get());
    cudaGraph_t recorded = nullptr;
    check(cudaStreamEndCapture(stream(), &recorded), "record a graph");
    const Graph graph(recorded);
    cudaGraphExec_t made = nullptr;
    check(cudaGraphInstantiate(&made, graph.get(), 0), "prepare a graph");
    executable.reset(made);
  }
  copy_async(replayed_jobs_.get(), jobs, kReplayedPairs, stream());
  check(cudaGraphLaunch(executable.get(), stream()), "launch a graph");
}

}  // namespace chirpgrid::cuda
