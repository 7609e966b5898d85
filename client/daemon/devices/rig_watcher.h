#pragma once

#include <map>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "client/daemon/shared_state.h"
#include "gpu/probe/hardware.h"

namespace chirpgrid {

struct RigView {
  std::optional<Hardware> hardware;  // Nothing until the first probe ends.
  SensorsByUuid sensors;
  std::set<std::string> wanted_by_others;  // UUIDs.
  bool on_battery = false;
};

// Keeps a view of the machine fresh. It has a thread of its own, because a driver may not answer.
class RigWatcher {
 public:
  explicit RigWatcher(SharedState& shared)
      : shared_(shared), sensors_(shared.surroundings.probe_programs) {}

  // Returns when to call it again.
  Instant step(const std::stop_token& stop);

  // For any thread.
  RigView view() const { return published_.get(); }

 private:
  void probe_if_due(const Preferences& preferences, const std::stop_token& stop);
  void read_sensors(const Preferences& preferences, const std::stop_token& stop);
  bool is_used_by_others(const std::string& id, const GpuSensors& sensors);
  void find_other_programs();
  void publish();

  SharedState& shared_;
  SensorReader sensors_;
  RigView view_;
  Guarded<RigView> published_;
  std::string probed_driver_files_;
  std::optional<Instant> probed_at_;
  Instant next_look_;
  std::set<std::string> without_temperature_;
  std::map<std::string, int> sightings_in_a_row_;
  std::map<std::string, uint64_t> quiet_bytes_;
  std::map<std::string, Instant> yield_until_;
};

}  // namespace chirpgrid
