#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <string_view>

#include "client/daemon/devices/runner_view.h"
#include "client/daemon/shared_state.h"
#include "common/os.h"

namespace chirpgrid {

// A runner's hold on its device, which it opens for work and closes to free the card. For one
// thread, but for `interrupt`.
class DeviceHandle {
 public:
  DeviceHandle(SharedState& shared, const WorkerSlot& slot) : shared_(shared), slot_(slot) {}

  [[nodiscard]] Searcher* searcher() const { return searcher_.get(); }  // Null while it is closed.

  // Throws DeviceError.
  void open() {
    sleeps_at_opening_ = shared_.sleeps.look();
    interrupted_ = false;
    searcher_ = slot_.device.is_processor() ? open_at_low_priority()
                                            : shared_.surroundings.open_searcher(slot_.device);
    to_interrupt_.set(searcher_);
  }

  void close() { searcher_.reset(); }
  // Makes a search that is stuck fail.
  void interrupt() {
    if (const auto searcher = to_interrupt_.get().lock()) {
      interrupted_ = true;
      searcher->interrupt();
    }
  }

  // Why a failure since the last `open` would not be the device's fault. Empty if it would be.
  [[nodiscard]] std::string_view excuse() const {
    if (interrupted_) return "its worker was too slow to rest";
    return shared_.sleeps.look() != sleeps_at_opening_ ? "the machine slept" : "";
  }

 private:
  // Only the searcher's own threads get the low priority. A runner that was starved while it held
  // the queue's lock would stall the GPUs.
  std::unique_ptr<Searcher> open_at_low_priority() {
    const auto open_searcher = [&] {
      lower_priority();
      if (slot_.beside_gpus) run_only_when_idle();
      return shared_.surroundings.open_searcher(slot_.device);
    };
    return std::async(std::launch::async, open_searcher).get();
  }

  SharedState& shared_;
  const WorkerSlot& slot_;
  std::shared_ptr<Searcher> searcher_;
  Guarded<std::weak_ptr<Searcher>> to_interrupt_;
  std::atomic<bool> interrupted_ = false;
  uint64_t sleeps_at_opening_ = 0;
};

}  // namespace chirpgrid
