// All that the daemon takes from the world, so that a test can stand in for any of it.

#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>

#include "client/daemon/devices/known_answer.h"
#include "client/net/server.h"
#include "client/state/threads.h"
#include "common/os.h"
#include "gpu/probe/device_choice.h"
#include "gpu/probe/hardware.h"

namespace chirpgrid {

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
