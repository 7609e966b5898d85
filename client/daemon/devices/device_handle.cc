#include "client/daemon/devices/device_handle.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <future>

namespace chirpgrid {
namespace {

// Only the searcher's own threads get the low priority. A runner that was starved while it held the
// queue's lock would stall the GPUs.
std::unique_ptr<Searcher> open_at_low_priority(const Surroundings& surroundings,
                                               const WorkerSlot& slot) {
  const auto open = [&] {
    constexpr int kNiceness = 10;
    setpriority(PRIO_PROCESS, gettid(), std::max(kNiceness, getpriority(PRIO_PROCESS, gettid())));
    const sched_param none{};
    if (slot.beside_gpus) sched_setscheduler(0, SCHED_IDLE, &none);
    return surroundings.open_searcher(slot.device);
  };
  return std::async(std::launch::async, open).get();
}

}  // namespace

void DeviceHandle::open() {
  sleeps_at_opening_ = shared_.sleeps.look();
  interrupted_ = false;
  searcher_ = slot_.device.is_gpu() ? shared_.surroundings.open_searcher(slot_.device)
                                    : open_at_low_priority(shared_.surroundings, slot_);
  to_interrupt_.set(searcher_);
}

void DeviceHandle::interrupt() {
  if (const auto searcher = to_interrupt_.get().lock()) {
    interrupted_ = true;
    searcher->interrupt();
  }
}

std::string_view DeviceHandle::excuse() const {
  if (interrupted_) return "its worker was too slow to rest";
  return shared_.sleeps.look() != sleeps_at_opening_ ? "the machine slept" : "";
}

}  // namespace chirpgrid
