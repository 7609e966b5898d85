#include "gpu/probe/device_start.h"

#include <chrono>
#include <optional>
#include <system_error>
#include <utility>

#include "gpu/worker/worker.h"

namespace chirpgrid {
namespace {

// A worker that is given no GPU takes the first that CUDA shows.
std::shared_ptr<WorkerProcess> start_on_first_gpu(const std::string& wanted, int lanes,
                                                  const ProbePrograms& programs) {
  const std::vector<std::string> words = parse_device_list(wanted);
  if (std::ranges::count(words, "auto") + std::ranges::count(words, "gpu") == 0) return nullptr;
  try {
    return std::make_shared<WorkerProcess>(
        WorkerCommand{.program = programs.worker, .arguments = {}, .lanes = lanes});
  } catch (const std::system_error&) {
    return nullptr;  // The probe says what is wrong.
  }
}

// Nothing if only the probe can tell whether it fits, or why it does not.
std::optional<OpenDevice> open_if_sound(const std::shared_ptr<WorkerProcess>& process) try {
  // The probe gives up on a driver that hangs sooner than a worker's client does.
  if (!process || !process->answers_within(std::chrono::seconds(5))) return std::nullopt;
  OpenDevice opened;
  opened.searcher = open_worker_searcher({.program = {}, .arguments = {}, .started = process});
  opened.device.id = process->greeting().device_id();
  opened.device.name = process->greeting().device_name();
  if (opened.device.id.empty()) return std::nullopt;
  opened.reason = "using " + opened.device.name + " (" + opened.device.id + ")";
  return opened;
} catch (const DeviceError&) {
  return std::nullopt;
}

}  // namespace

DeviceStart::DeviceStart(std::string wanted, unsigned threads, int lanes, ProbePrograms programs)
    : lanes_(lanes),
      programs_(std::move(programs)),
      early_worker_(start_on_first_gpu(wanted, lanes, programs_)) {
  std::packaged_task<DeviceChoice(std::stop_token)> task(
      [this, wanted = std::move(wanted), threads](const std::stop_token& stop) {
        return choose(wanted, threads, stop);
      });
  choice_ = task.get_future();
  prober_ = std::jthread(std::move(task));
}

DeviceChoice DeviceStart::choose(const std::string& wanted, unsigned threads,
                                 const std::stop_token& stop) {
  const Hardware hardware = probe_for(wanted, programs_, stop);
  DeviceChoice chosen = require_devices(wanted, threads, hardware);
  const auto suits_early_worker = [&](const Device& device) {
    return device.worker == programs_.worker && device.id == hardware.driver.gpus.front().uuid &&
           !device.hides_other_gpus;
  };
  const std::scoped_lock lock(mutex_);
  if (std::ranges::any_of(chosen.devices, suits_early_worker)) {
    early_gpu_ = hardware.driver.gpus.front().uuid;
  } else {
    early_worker_.reset();
  }
  return chosen;
}

std::unique_ptr<Searcher> DeviceStart::open(const Device& device) {
  if (!device.is_gpu()) return open_searcher(device);
  WorkerCommand command = worker_command(device);
  command.lanes = lanes_;
  if (const std::scoped_lock lock(mutex_); device.id == early_gpu_)
    command.started = std::move(early_worker_);
  return open_worker_searcher(command);
}

FirstDeviceStart::FirstDeviceStart(std::string wanted, unsigned threads,
                                   const ProbePrograms& programs)
    : wanted_(std::move(wanted)), threads_(threads) {
  // Devices that are named beside it must be found too.
  if (parse_device_list(wanted_).size() == 1)
    early_worker_ = start_on_first_gpu(wanted_, 1, programs);
}

OpenDevice FirstDeviceStart::open() {
  std::optional<OpenDevice> early = open_if_sound(std::exchange(early_worker_, nullptr));
  return early ? std::move(*early) : open_first_device(wanted_, threads_);
}

}  // namespace chirpgrid
