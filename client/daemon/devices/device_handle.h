#pragma once

#include <atomic>
#include <memory>
#include <string_view>

#include "client/daemon/devices/runner_view.h"
#include "client/daemon/shared_state.h"

namespace chirpgrid {

// A runner's hold on its device, which it opens for work and closes to free the card. For one
// thread, but for `interrupt`.
class DeviceHandle {
 public:
  DeviceHandle(SharedState& shared, const WorkerSlot& slot) : shared_(shared), slot_(slot) {}

  [[nodiscard]] Searcher* searcher() const { return searcher_.get(); }  // Null while it is closed.
  void open();                                                          // Throws DeviceError.
  void close() { searcher_.reset(); }
  // Makes a search that is stuck fail.
  void interrupt();

  // Why a failure since the last `open` would not be the device's fault. Empty if it would be.
  [[nodiscard]] std::string_view excuse() const;

 private:
  SharedState& shared_;
  const WorkerSlot& slot_;
  std::shared_ptr<Searcher> searcher_;
  Guarded<std::weak_ptr<Searcher>> to_interrupt_;
  std::atomic<bool> interrupted_ = false;
  uint64_t sleeps_at_opening_ = 0;
};

}  // namespace chirpgrid
