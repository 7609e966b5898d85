// The search of a unit on a device, for any analysis.

#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/device_error.h"
#include "gpu/measurements.h"

namespace chirpgrid {

class LoadedUnit;
class Worker;
struct WorkerCommand;

struct SearchProgress {
  double fraction_done = 0;  // By operations. It is 1 at the end, even of a search that ends early.
  const std::string& checkpoint;            // It can be resumed on any device.
  double checkpoint_fraction = 0;           // The operations that the checkpoint covers.
  double confirm_seconds = 0;               // Spent so far in float64.
  std::chrono::duration<double> step_time;  // The usual time between two calls of on_progress.
};

struct SearchOptions {
  std::string resume_from{};  // A checkpoint, or empty to start at the beginning.
  // SearchProgress::checkpoint is renewed this often. Each time costs a few milliseconds.
  std::chrono::duration<double> checkpoint_interval = std::chrono::seconds(1);
  // Called on the searching thread, a few times a second. It may block, and the device then rests.
  // Returning false ends the search.
  std::function<bool(const SearchProgress&)> on_progress{};
};

// An open device. One thread at a time may use it, and its methods throw DeviceError.
class Searcher {
 public:
  Searcher() = default;
  Searcher(const Searcher&) = delete;
  Searcher& operator=(const Searcher&) = delete;
  virtual ~Searcher() = default;

  // Returns the result, or nothing if on_progress ended the search. Throws InputError for a
  // checkpoint that does not fit the unit.
  virtual std::optional<std::string> search(const LoadedUnit& unit,
                                            const SearchOptions& options) = 0;

  // For the benchmark, after a whole search whose unit is still loaded.
  virtual Measurements measure() = 0;

  // For any thread. If the device can be stuck, this makes the call under way and all later ones
  // throw.
  virtual void interrupt() noexcept {}

  // A searcher for another of its worker's lanes, which count from 0. It is null if there is no
  // such lane. The two may work at once, and if one fails, so does the other.
  virtual std::unique_ptr<Searcher> open_lane(int /*lane*/) { return nullptr; }
};

// These two take a unit of any analysis. The CPU's threads take the scheduling priority of the
// caller. Destroying a worker's searcher kills the worker, which frees the card.
std::unique_ptr<Searcher> open_cpu_searcher(unsigned threads);
std::unique_ptr<Searcher> open_worker_searcher(const WorkerCommand& command);

// How one analysis searches its own units.
struct SearcherFactory {
  std::string_view analysis;  // Analysis::name
  std::unique_ptr<Searcher> (*on_cpu)(unsigned threads);
  std::unique_ptr<Searcher> (*in_worker)(std::shared_ptr<Worker> worker);
};

// The build writes this from the list CHIRPGRID_ANALYSES in the top CMakeLists.txt.
const std::vector<SearcherFactory>& all_searchers();

}  // namespace chirpgrid
