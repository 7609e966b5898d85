#include <fcntl.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <future>
#include <memory>
#include <stdexcept>

#include "client/commands/commands.h"
#include "client/daemon/daemon.h"
#include "client/service/control_socket.h"
#include "client/service/metrics.h"
#include "client/state/state_store.h"
#include "common/open_file.h"
#include "common/version.h"

namespace chirpgrid {
namespace {

// Slurm and Kubernetes both allow 30 s between SIGTERM and SIGKILL.
constexpr int kHandBackPatienceMs = 20'000;

// The kernel lets go of the lock however the process ends.
OpenFile lock_data_dir(const std::filesystem::path& data_dir) {
  using std::filesystem::perms;
  const std::string purpose = "cannot use the data folder " + data_dir.string();
  if (const std::string fault = data_folder_fault(data_dir); !fault.empty()) {
    throw std::runtime_error(purpose + ": " + fault);
  }
  std::error_code error;
  if (std::filesystem::create_directories(data_dir, error)) {
    permissions(data_dir, perms::owner_all | perms::group_read | perms::group_exec);
  }
  if (error) throw std::system_error(error, purpose);
  OpenFile lock(data_dir / "lock", O_RDWR | O_CREAT, 0600);
  if (!lock.try_lock()) {
    throw std::runtime_error("another gpuclient is already running in " + data_dir.string() +
                             ". One uses every GPU; a second needs its own --data-dir");
  }
  return lock;
}

OwnedDescriptor catch_signals() {
  // A closed log or a limit on file sizes is an error to handle, and no reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return OwnedDescriptor(check_call(signalfd(-1, &signals, SFD_CLOEXEC), "cannot catch signals"));
}

v1::ClientStatus obey(Daemon& daemon, const v1::ControlRequest& request) {
  const std::string& command = request.command();
  if (command == "pause") {
    daemon.pause(request.devices(),
                 request.has_duration_s() ? Duration(request.duration_s()) : Pauses::kUntilResumed);
  } else if (command == "resume") {
    daemon.resume(request.devices());
  } else if (command == "finish") {
    daemon.set_mode(Mode::kFinishing);
  } else if (command != "status") {
    throw std::invalid_argument("the daemon knows no command " + command);
  }
  return daemon.status();
}

void reload(Daemon& daemon, const std::function<Preferences()>& reread) {
  try {
    daemon.set_preferences(reread());
    spdlog::info("preferences reloaded");
  } catch (const std::exception& error) {
    spdlog::error("the preferences stay as they were: {}", error.what());
  }
}

// Returns nothing if a signal asks for the end.
std::optional<Ending> serve_until_ended(Daemon& daemon, const ControlSocket& control, int signals,
                                        const std::function<Preferences()>& reread) {
  uint64_t watchdog_us = 0;
  const bool watched = sd_watchdog_enabled(0, &watchdog_us) > 0;
  sd_notify(0, "READY=1");
  while (true) {
    // The status needs the daemon's locks, so a deadlock shows.
    if (watched) sd_notifyf(0, "WATCHDOG=1\nSTATUS=%s", daemon.status().state().c_str());
    std::array<pollfd, 3> sources{{{signals, POLLIN, 0},
                                   {control.descriptor(), POLLIN, 0},
                                   {daemon.ending_descriptor(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), watched ? static_cast<int>(watchdog_us / 1000 / 3) : -1);
    if (signalfd_siginfo caught{};
        sources[0].revents != 0 && read(signals, &caught, sizeof caught) > 0) {
      if (caught.ssi_signo != SIGHUP) return std::nullopt;
      reload(daemon, reread);
    }
    if (sources[1].revents != 0) {
      control.answer_one([&](const v1::ControlRequest& request) { return obey(daemon, request); });
    }
    if (auto ending = daemon.ending()) return ending;
  }
}

Ending hand_back_units(Daemon& daemon) {
  daemon.set_mode(Mode::kLeaving);
  pollfd ended{daemon.ending_descriptor(), POLLIN, 0};
  TEMP_FAILURE_RETRY(poll(&ended, 1, kHandBackPatienceMs));
  return daemon.ending().value_or(
      Ending{true, "the server did not take the units back in time, so their leases must expire"});
}

// A hung worker must not hold up the exit. It ends by itself when this process does.
void stop_in_time(Daemon& daemon, const Ending& ending) {
  sd_notify(0, "STOPPING=1");
  auto stopped = std::async(std::launch::async, [&] { daemon.stop_and_tell_server(); });
  if (stopped.wait_for(std::chrono::seconds(3)) == std::future_status::ready) return;
  daemon.save();
  if (ending.failed) spdlog::error("{}", ending.reason);
  std::_Exit(ending.failed ? EXIT_FAILURE : EXIT_SUCCESS);
}

}  // namespace

void run_service(const Settings& settings, const std::function<Preferences()>& reread) {
  const OwnedDescriptor signals = catch_signals();
  const OpenFile lock = lock_data_dir(settings.data_dir);
  const ControlSocket control(settings.data_dir);
  const JoinAddress address(settings.server);
  spdlog::info("gpuclient {} works for {}, with its data in {}", version(), address.target(),
               settings.data_dir.string());
  Surroundings surroundings;
  surroundings.server = connect_to_server(address);
  Daemon daemon(settings, std::move(surroundings));
  std::optional<MetricsServer> metrics;
  if (!settings.metrics_address.empty()) {
    metrics.emplace(settings.metrics_address, [&] { return daemon.status(); });
  }

  std::optional<Ending> own_ending = serve_until_ended(daemon, control, signals.get(), reread);
  if (!own_ending && settings.hand_back_on_stop) own_ending = hand_back_units(daemon);
  const Ending ending = own_ending.value_or(Ending{false, "stopping, with the work saved"});
  if (!ending.failed) spdlog::info("{}", ending.reason);
  stop_in_time(daemon, ending);
  if (ending.failed) throw std::runtime_error(ending.reason);
}

}  // namespace chirpgrid
