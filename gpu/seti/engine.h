// Screening on a device, behind one small interface.

#pragma once

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "workunits/seti/plan/nomination.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {

struct PreparedUnit;

// The device or its worker failed, hung or computed a wrong value. The unit is not to blame, and
// the engine must not be used again.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct StageTime {
  std::string name;
  double seconds = 0;
};

struct Measurements {
  std::string baseline_name;    // "cuFFT alone" or "FFTW alone"
  double baseline_seconds = 0;  // The library's time for the unit's transforms and nothing else.
  std::vector<StageTime> stages;
  uint64_t device_memory_bytes = 0;   // 0 for a CPU.
  double longest_launch_seconds = 0;  // No kernel took longer. 0 for a CPU.
};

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

  // For any thread. If the engine can be stuck, this makes the call under way and all later ones
  // throw.
  virtual void interrupt() noexcept {}

  // How long a range should take for the device to be used well.
  [[nodiscard]] virtual std::chrono::duration<double> preferred_range_time() const = 0;

  // For the benchmark, after a whole search of the loaded unit.
  virtual Measurements measure() = 0;
};

}  // namespace chirpgrid
