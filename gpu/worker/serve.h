// The worker's side of worker_engine.h.

#pragma once

#include <complex>
#include <functional>
#include <memory>
#include <span>

#include "gpu/seti/engine.h"

namespace chirpgrid {

class WorkerDevice {
 public:
  WorkerDevice() = default;
  WorkerDevice(const WorkerDevice&) = delete;
  WorkerDevice& operator=(const WorkerDevice&) = delete;
  virtual ~WorkerDevice() = default;

  virtual void load(Plan plan, std::span<const std::complex<float>> samples) = 0;
  virtual Screening screen(PairRange range, const BestSoFar& best) = 0;
  virtual Measurements measure() = 0;
};

// Answers requests on standard input until the client goes, and returns the exit code. What the
// device throws ends the worker, and reaches the client on standard error.
int serve_worker(const std::function<std::unique_ptr<WorkerDevice>()>& open_device);

}  // namespace chirpgrid
