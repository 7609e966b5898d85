// The worker's side of worker.h.

#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "chirpgrid/v1/unit.pb.h"
#include "gpu/measurements.h"

namespace chirpgrid {

// One analysis on the worker's device. The forms of samples, requests and answers are its own.
class Screener {
 public:
  Screener() = default;
  Screener(const Screener&) = delete;
  Screener& operator=(const Screener&) = delete;
  virtual ~Screener() = default;

  // The samples are aligned for any scalar, and last until the next unit is loaded.
  virtual void load_unit(const v1::Unit& settings, std::span<const std::byte> samples) = 0;
  virtual std::string answer(std::string_view request) = 0;
  virtual Measurements measure() = 0;
};

struct WorkerAnalysis {
  std::string_view name;  // Analysis::name
  std::function<std::unique_ptr<Screener>()> open;
};

struct WorkerDevice {
  std::string name;
  std::string id;
};

// How many the client has asked for.
size_t worker_lanes();

// Answers requests on standard input until the client goes, and returns the exit code. Only one
// screener is open at a time, so it has the device's memory to itself. But a client may ask for
// more lanes, each of which opens and uses its screener on a thread of its own. What a screener
// throws ends the worker, and reaches the client on standard error.
int serve_worker(const std::vector<WorkerAnalysis>& analyses, const WorkerDevice& device = {});

}  // namespace chirpgrid
