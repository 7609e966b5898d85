// The client at work. Each of these has a thread, and they meet in SharedState:
//
//   RigWatcher    probes, and reads the sensors
//   Supervisor    starts, rests and retires a DeviceRunner, with its own thread, for each device
//   Syncer        fetches leases and verdicts
//   transfers     one thread downloads, and one uploads
//   StateStore    writes the changes to disk

#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "client/daemon/devices/rig_watcher.h"
#include "client/daemon/devices/supervisor.h"
#include "client/daemon/shared_state.h"
#include "client/daemon/syncer.h"

namespace chirpgrid {

class Daemon {
 public:
  // Starts work. The caller holds the lock on the data folder.
  Daemon(Settings settings, Surroundings surroundings);
  ~Daemon() { stop(); }

  // Returns once every thread has ended, which a hung worker puts off. For one thread.
  void stop();
  // So that `gpuclient account` does not show the rig as working.
  void stop_and_tell_server();

  // The rest are for any thread.
  void save();
  void set_mode(Mode mode);
  // `devices` is a list as for --device, or empty for the whole rig. Both throw
  // std::invalid_argument if it names one that is not at work here.
  void pause(const std::string& devices = "", Duration length = Pauses::kUntilResumed);
  void resume(const std::string& devices = "");
  void set_preferences(Preferences preferences);
  v1::ClientStatus status();
  // Something once the daemon has nothing more to do, or cannot go on.
  std::optional<Ending> ending() const { return shared_.ending.get(); }
  // It is readable from then on.
  int ending_descriptor() const { return shared_.ended.get(); }

 private:
  // `step` runs after each change, and at the time that it last returned.
  void start_thread(std::function<Instant(const std::stop_token&)> step);

  void try_everything_again();

  SharedState shared_;
  RigWatcher rig_{shared_};
  Supervisor supervisor_{shared_, rig_};
  Syncer syncer_{shared_, supervisor_, [this] { return status(); }};
  std::atomic<uint64_t> recoveries_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace chirpgrid
