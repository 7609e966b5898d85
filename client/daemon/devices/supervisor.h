#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "client/daemon/devices/device_runner.h"
#include "client/daemon/devices/rig_watcher.h"
#include "client/daemon/shared_state.h"

namespace chirpgrid {

// Keeps a runner in each slot that the preferences and the hardware call for, and tells each when
// to rest. For one thread, but for `views` and `choice`.
class Supervisor {
 public:
  Supervisor(SharedState& shared, const RigWatcher& rig) : shared_(shared), rig_(rig) {}

  // Returns when to call it again.
  Instant step();
  // Returns once every runner has saved its work and ended.
  void stop_all();

  std::vector<RunnerView> views() const;
  // Nothing until the first probe ends.
  std::optional<DeviceChoice> choice() const { return choice_.get(); }

 private:
  struct Supervised {
    std::shared_ptr<DeviceRunner> runner;
    bool hot = false;
    std::string rest_reason{};
  };

  void remember_lost_gpus(const DeviceChoice& choice, const Preferences& preferences,
                          const DriverInfo& driver);
  void add_opencl_stand_ins(std::vector<Device>& devices, const Hardware& hardware) const;
  [[nodiscard]] bool are_all_failing_gpus(const std::vector<Device>& devices) const;
  void fill_slots(const std::vector<WorkerSlot>& slots, const Preferences& preferences,
                  const RigView& rig);
  DeviceRunner::Orders orders_for(const WorkerSlot& slot, Supervised& supervised,
                                  const Preferences& preferences, const RigView& rig);
  void end_if_nothing_works(const DeviceChoice& choice, bool automatic);

  SharedState& shared_;
  const RigWatcher& rig_;
  std::vector<Supervised> supervised_;
  std::vector<std::shared_ptr<DeviceRunner>> leaving_;
  Guarded<std::vector<std::shared_ptr<DeviceRunner>>> runners_;
  Guarded<std::optional<DeviceChoice>> choice_;
  std::map<std::string, Instant> quiet_until_;  // By device and reason to rest.
};

}  // namespace chirpgrid
