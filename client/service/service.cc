#include <fcntl.h>
#include <microhttpd.h>
#include <poll.h>
#include <prometheus/text_serializer.h>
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
#include "client/state/state_store.h"
#include "common/net/listening_socket.h"
#include "common/net/metric_list.h"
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

void add_device_metrics(MetricList& metrics, const v1::DeviceStatus& device) {
  const MetricList::Labels labels{{"uuid", device.uuid()},
                                  {"name", device.name()},
                                  {"worker", std::to_string(device.worker())}};
  const auto add = [&](const char* name, const char* help, double value) {
    metrics.add(std::string("device_") + name, help, value, labels);
  };
  add("working", "1 while it searches.", device.state() == "working" ? 1 : 0);
  add("benched", "1 while it is benched.", device.state() == "benched" ? 1 : 0);
  add("progress_ratio", "Of its current unit.", device.progress());
  add("units_total", "Units searched.", device.units_done());
  add("failures_total", "Hangs, crashes and wrong values.", device.failures());
  if (device.has_temperature_c()) add("temperature_celsius", "The card's.", device.temperature_c());
  if (device.has_power_w()) add("power_watts", "The card's.", device.power_w());
}

std::string metrics_page(const v1::ClientStatus& status) {
  MetricList metrics("chirpgrid_client_");
  metrics.add("paused", "1 while the daemon is paused.", status.state() == "paused" ? 1 : 0);
  metrics.add("waits", "Troubles and limits that hold it up.", status.waits_size());
  metrics.add("account_credit", "The account's credit.", status.credit());
  metrics.add("host_credit", "This host's credit.", status.host_credit());
  metrics.add("queued_units", "Units held and not yet searched.", status.queued_units());
  metrics.add("unsent_results", "Results that the server has yet to get.", status.unsent_results());
  metrics.add("accepted_results_total", "Results credited.", status.accepted_results());
  metrics.add("rejected_results_total", "Results shown to be wrong.", status.rejected_results());
  metrics.add("disk_bytes", "Taken by the queue.", status.disk_bytes());
  metrics.add("traffic_today_bytes", "Towards the daily limit.", status.traffic_today_bytes());
  for (const v1::DeviceStatus& device : status.devices()) add_device_metrics(metrics, device);
  return prometheus::TextSerializer().Serialize(metrics.families());
}

MHD_Result answer_scrape(void* status, MHD_Connection* connection, const char* path,
                         const char* /*method*/, const char* /*version*/, const char* /*body*/,
                         size_t* /*body_size*/, void** /*state*/) {
  const bool found = std::string_view(path) == "/metrics";
  std::string page =
      found ? metrics_page((*static_cast<std::function<v1::ClientStatus()>*>(status))())
            : "There is only /metrics.\n";
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> response(
      MHD_create_response_from_buffer(page.size(), page.data(), MHD_RESPMEM_MUST_COPY),
      MHD_destroy_response);
  MHD_add_response_header(response.get(), "Content-Type",
                          "text/plain; version=0.0.4; charset=utf-8");
  return MHD_queue_response(connection, found ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND, response.get());
}

// Serves the daemon's status to Prometheus, at http://ADDRESS/metrics.
class MetricsServer {
 public:
  // `address` is HOST:PORT, or a PORT on loopback. `status` is called on another thread. Throws if
  // the address cannot be had.
  MetricsServer(const std::string& address, std::function<v1::ClientStatus()> status)
      : status_(std::move(status)), http_(nullptr, MHD_stop_daemon) {
    constexpr unsigned kMaxConnections = 64;
    constexpr unsigned kIdleTimeoutS = 10;
    const size_t port_alone = address.starts_with(':') ? 1 : 0;
    const bool has_host = address.find(':', port_alone) != std::string::npos;
    ListeningSockets listening =
        listen_on(has_host ? address : "127.0.0.1:" + address.substr(port_alone));
    http_.reset(MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD, 0, nullptr, nullptr, answer_scrape, &status_,
        MHD_OPTION_LISTEN_SOCKET, listening.sockets.front().release(), MHD_OPTION_CONNECTION_LIMIT,
        kMaxConnections, MHD_OPTION_CONNECTION_TIMEOUT, kIdleTimeoutS, MHD_OPTION_END));
    if (!http_) throw std::runtime_error("cannot start the server for metrics on " + address);
    spdlog::info("metrics are at http://{}:{}/metrics", listening.host, listening.port);
  }

  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;

 private:
  std::function<v1::ClientStatus()> status_;
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> http_;
};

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
