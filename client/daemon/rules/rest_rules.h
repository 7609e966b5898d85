// When a device should not work. These rules read no clock and no file.

#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "client/daemon/devices/runner_view.h"
#include "client/settings.h"
#include "client/state/wakeup.h"
#include "gpu/probe/hardware.h"

namespace chirpgrid {

inline constexpr double kCoolingMarginC = 8;
inline constexpr const char* kGpusStartFirst = "the GPUs start first";

struct RestConditions {
  bool paused = false;
  bool on_battery = false;
  std::chrono::system_clock::time_point date;
  std::optional<double> temperature_c;
  bool wanted_by_others = false;
};

// Empty if the device may work. `hot` is the device's, and is kept from one call to the next: a
// card that reached the limit rests until it is seen to be kCoolingMarginC under it.
std::string reason_to_rest(const Preferences& preferences, const RestConditions& conditions,
                           bool& hot);

// Whether a program other than a Chirpgrid worker is at work on a GPU. A desktop that only shows
// its windows is not.
bool others_are_working(std::span<const GpuProcess> processes, const std::set<int>& worker_pids);

// Empty if the CPU finishes more units than its load costs the GPUs, by the speeds seen so far.
std::string reason_to_rest_beside_gpus(std::span<const RunnerView> workers);

// How long to rest after working so long.
Duration rest_for_time_share(Duration worked, double time_share_percent);

}  // namespace chirpgrid
