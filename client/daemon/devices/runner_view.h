// What a DeviceRunner shows of itself to the daemon's other threads.

#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

#include "client/state/threads.h"
#include "gpu/probe/device_choice.h"

namespace chirpgrid {

// One worker on one device.
struct WorkerSlot {
  Device device;
  unsigned number = 1;       // Among the workers of its device.
  bool beside_gpus = false;  // The CPU then gets only the time that nothing else wants.

  [[nodiscard]] std::string label() const {
    if (!device.is_gpu()) return "the CPU";
    return fmt::format("{} ({}{})", device.name, device.id.substr(0, kUuidShown),
                       number > 1 ? fmt::format(", worker {}", number) : "");
  }
  bool operator==(const WorkerSlot&) const = default;
};

struct Rest {
  std::string reason;           // Empty to work.
  bool until_start_up = false;  // It ends once the other devices have started.
};

struct RunnerView {
  // Users see kQuarantined as "benched".
  enum class State { kStarting, kWorking, kIdle, kResting, kQuarantined };

  WorkerSlot slot;
  State state = State::kStarting;
  std::string reason{};  // For a rest or a quarantine.
  bool rests_until_start_up = false;
  Instant quarantine_end{};
  bool failing = false;  // It was quarantined, and has not been proven since.
  bool proven = false;   // It has passed the known-answer unit, and not failed since.
  std::string unit{};
  double fraction_done = 0;
  double fraction_per_s = 0;  // Of this unit.
  double units_per_s = 0;     // Lately. 0 until it is known.
  uint32_t units_done = 0;
  uint32_t failures = 0;
};

}  // namespace chirpgrid
