// Screening on a device, behind one small interface.

#pragma once

#include <chrono>
#include <memory>

#include "gpu/device_error.h"
#include "gpu/measurements.h"
#include "workunits/seti/plan/nomination.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {

struct PreparedUnit;
class Worker;

// One thread at a time may use an engine. Its methods throw DeviceError.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  // Starts on a unit, which must outlive every range submitted for it.
  virtual void load(const PreparedUnit& unit) = 0;

  // Queues a range of pairs and returns at once, so that the device works while the caller
  // confirms.
  virtual void submit(PairRange range, const BestSoFar& best) = 0;

  // Waits for the oldest range that has not been collected.
  virtual Screening collect() = 0;

  // Forgets the ranges that have not been collected, and returns once nothing works on them.
  virtual void discard() noexcept = 0;

  // How long a range should take for the device to be used well.
  [[nodiscard]] virtual std::chrono::duration<double> preferred_range_time() const = 0;

  // For the benchmark, after a whole search of the loaded unit.
  virtual Measurements measure() = 0;
};

// On the CPU, threads take pairs in turn, and screen them in float32 with the kernels in cpu/,
// which Highway compiles for each instruction set. Like a GPU, it only nominates. Its threads take
// the scheduling priority of the thread that calls this.
std::unique_ptr<Engine> make_cpu_engine(unsigned threads);

// An engine that screens in a worker process, whatever its back end.
std::unique_ptr<Engine> make_worker_engine(std::shared_ptr<Worker> worker);

}  // namespace chirpgrid
