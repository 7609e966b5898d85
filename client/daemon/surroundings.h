// All that the daemon takes from the world, so that a test can stand in for any of it.

#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>

#include "client/daemon/devices/known_answer.h"
#include "client/net/server.h"
#include "client/state/threads.h"
#include "gpu/probe/device_choice.h"
#include "gpu/probe/hardware.h"

namespace chirpgrid {

inline Duration uptime_with_sleep() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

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

struct Timings {
  Duration probe{8};  // While a GPU is awaited.
  Duration sensors{2};
  Duration yield_hold{30};  // After another program was last seen at work.
  Duration restart{1};
  Duration first_quarantine{300};
  Duration longest_quarantine{3600};
  Duration idle_release{30};  // An idle worker then gives up its card.
  Duration first_retry{1};
  Duration longest_retry{600};
};

struct Surroundings {
  std::shared_ptr<Server> server;
  ProbePrograms probe_programs;
  std::filesystem::path system_root = "/";
  std::function<std::unique_ptr<Searcher>(const Device&)> open_searcher = chirpgrid::open_searcher;
  std::function<void(const Device&, const OpenSearcher&)> check_device = check_known_answer;
  std::function<std::chrono::system_clock::time_point()> date = std::chrono::system_clock::now;
  std::function<Duration()> uptime = uptime_with_sleep;
  Timings timings;
};

}  // namespace chirpgrid
