// What the daemon's threads have in common. Each member guards itself.

#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>

#include "client/daemon/surroundings.h"
#include "client/daemon/troubles.h"
#include "client/settings.h"
#include "client/state/pauses.h"
#include "client/state/sample_folder.h"
#include "client/state/state_store.h"
#include "client/state/threads.h"
#include "client/state/traffic_meter.h"
#include "client/state/work_queue.h"
#include "common/os.h"

namespace chirpgrid {

// Counts the times that the machine was suspended or this process frozen. A GPU's context seldom
// survives one, through no fault of the card. Somebody must look every second or so.
class SleepDetector {
 public:
  explicit SleepDetector(std::function<Duration()> uptime)
      : uptime_(std::move(uptime)), last_look_(uptime_()) {}

  uint64_t look() {
    constexpr Duration kShortestSleep{5};
    const std::scoped_lock lock(mutex_);
    const Duration now = uptime_();
    if (now - last_look_ > kShortestSleep) ++sleeps_;
    last_look_ = now;
    return sleeps_;
  }

 private:
  std::function<Duration()> uptime_;
  std::mutex mutex_;
  Duration last_look_;
  uint64_t sleeps_ = 0;
};

// kLeaving sends the finished results, hands back all other units, and ends.
enum class Mode { kRunning, kFinishing, kLeaving };

// Why the daemon wants to exit.
struct Ending {
  bool failed = false;
  std::string reason;
};

struct SharedState {
  SharedState(Settings start_settings, Surroundings world)
      : settings(std::move(start_settings)), surroundings(std::move(world)) {}

  void end(Ending why) {
    ending.set(std::move(why));
    ended.raise();
  }

  const Settings settings;  // As at the start.
  const Surroundings surroundings;
  Guarded<Preferences> preferences{settings.preferences};
  std::atomic<Mode> mode = Mode::kRunning;
  Guarded<std::optional<Ending>> ending;
  const PollableFlag ended;
  // Commands and reloads. Each may mean that something was mended, and so ends a quarantine.
  std::atomic<uint32_t> owners_actions = 0;
  // Results since the start.
  std::atomic<uint32_t> reports = 0;
  std::atomic<uint32_t> accepted = 0;
  std::atomic<uint32_t> rejected = 0;
  std::atomic<double> fetched_share = 1;  // Of the size of the latest units' samples.

  Wakeup wakeup;
  SleepDetector sleeps{surroundings.uptime};
  StateStore store{settings.data_dir};
  Troubles troubles{store, surroundings.date};
  Pauses pauses{store, surroundings.date};
  SampleFolder samples{settings.data_dir / "samples"};
  WorkQueue queue{store, samples, wakeup};
  TrafficMeter traffic{store, instant_now(), surroundings.date()};
};

}  // namespace chirpgrid
