#include "tests/client/daemon_fixture.h"

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <iostream>
#include <mutex>

#include "gpu/worker/worker.h"

namespace chirpgrid {

class LogLines : public spdlog::sinks::base_sink<std::mutex> {
 public:
  Guarded<std::vector<std::string>> lines;

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    lines.change(
        [&](auto& all) { all.emplace_back(message.payload.data(), message.payload.size()); });
  }
  void flush_() override {}
};

DaemonTest::DaemonTest() : log_(std::make_shared<LogLines>()) {
  spdlog::default_logger()->sinks() = {log_};
  settings.data_dir = data.path();
  settings.server = server.address;
  settings.preferences.threads = 1;
  settings.preferences.checkpoint_seconds = 0;
  surroundings.server = line;
  surroundings.probe_programs = rig.programs();
  surroundings.system_root = system.path();
  surroundings.open_searcher = [this](const Device& device) {
    if (!device.is_gpu()) return open_searcher(device);
    return open_worker_searcher({rig.programs().worker, {"--gpu", device.id}});
  };
  surroundings.check_device = [this](const Device&, const OpenSearcher& open) {
    open();
    ++known_answer_runs;
  };
  surroundings.date = [this] {
    return std::chrono::system_clock::now() + std::chrono::hours(date_shift_h);
  };
  // It stands still, so that a stall of a loaded machine is not taken for a sleep.
  surroundings.uptime = [this] { return std::chrono::hours(slept_h); };
  surroundings.timings = {.probe = Duration(0.2),
                          .sensors = Duration(0.05),
                          .yield_hold = Duration(0.2),
                          .restart = Duration(0.01),
                          .first_retry = Duration(0.002),
                          .longest_retry = Duration(0.02)};
}

DaemonTest::~DaemonTest() {
  for (const FakeGpu& gpu : {kCardA, kCardB}) rig.script(gpu, "");
  if (HasFailure()) {
    for (const std::string& text : log_->lines.get()) std::cerr << "log: " << text << '\n';
    if (daemon) std::cerr << daemon->status().DebugString();
  }
}

v1::DeviceStatus DaemonTest::device(const std::string& uuid, unsigned worker) {
  const v1::ClientStatus status = daemon->status();
  for (const v1::DeviceStatus& device : status.devices()) {
    if (device.uuid() == uuid && device.worker() == worker) return device;
  }
  return {};
}

bool DaemonTest::becomes(const std::string& uuid, const std::string& state) {
  return eventually([&] { return device(uuid).state() == state; });
}

bool DaemonTest::accepts(uint32_t results) {
  return eventually([&] { return daemon->status().accepted_results() >= results; });
}

void DaemonTest::start_and_stall(const FakeGpu& gpu) {
  rig.script(gpu, "stall");
  start();
  ASSERT_TRUE(eventually(
      [&] { return !rig.pids(gpu, "stall").empty() && device(gpu.uuid()).progress() > 0; }));
}

int DaemonTest::logged(const std::string& text) {
  return static_cast<int>(std::ranges::count_if(log_->lines.get(), [&](const std::string& said) {
    return said.find(text) != std::string::npos;
  }));
}

}  // namespace chirpgrid
