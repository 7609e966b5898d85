// chirpgrid-boinc: the search as a BOINC science application. It reads the logical file
// work_unit.sah and writes result.sah.

#include <boinc_api.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "common/files.h"
#include "common/log.h"
#include "deploy/boinc/checkpoint_file.h"
#include "gpu/probe/device_choice.h"
#include "workunits/analysis.h"
#include "workunits/formats/unit_file.h"

namespace chirpgrid {
namespace {

constexpr int kRetryAfterDeviceErrorS = 300;

std::string physical_name(const char* logical_name) {
  std::string name;
  if (boinc_resolve_filename_s(logical_name, name) == 0) return name;
  throw std::runtime_error(fmt::format("BOINC cannot resolve {}", logical_name));
}

// BOINC numbers NVIDIA's cards as CUDA does, and the probe lists them in that order.
Device nvidia_card(int number) {
  const Hardware hardware = probe_for("gpu");
  const auto& gpus = hardware.driver.gpus;
  if (number < std::ssize(gpus))
    return require_devices(gpus[number].uuid, 0, hardware).devices.at(0);
  throw DeviceError(fmt::format("GPU {} cannot be used: CUDA does not show it. {}", number,
                                hardware.driver.error));
}

// It gives any other GPU's place among those of its OpenCL driver.
Device opencl_gpu(std::string_view vendor, int place) {
  const Hardware hardware = probe_hardware();
  for (const OpenClDevice& device : hardware.opencl.devices) {
    if (!device.is_gpu || device.vendor != vendor || device.place_among_gpus != place) continue;
    if (hardware.opencl.why_unusable(device).empty()) return opencl_device(device, hardware);
  }
  throw DeviceError(
      fmt::format("{} GPU {} cannot be used. `gpuclient doctor` says why.", vendor, place));
}

Device assigned_device() {
  APP_INIT_DATA task;
  boinc_get_init_data(task);
  if (task.gpu_device_num < 0) {
    return cpu_device(probe_cpu(), static_cast<unsigned>(std::max(std::floor(task.ncpus), 1.0)));
  }
  const std::string_view type = task.gpu_type;
  if (type == "ATI") return opencl_gpu("AMD", task.gpu_opencl_dev_index);
  if (type == "intel_gpu") return opencl_gpu("Intel", task.gpu_opencl_dev_index);
  return nvidia_card(task.gpu_device_num);
}

// Waits out a suspension, and says whether BOINC wants the search to go on.
bool may_go_on() {
  while (true) {
    BOINC_STATUS status{};
    boinc_get_status(&status);
    if (status.quit_request != 0 || status.abort_request != 0 || status.no_heartbeat != 0) {
      return false;
    }
    if (status.suspended == 0) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

// Returns false if BOINC stopped the search.
bool search_task() {
  v1::Unit content = read_unit_file(physical_name("work_unit.sah"));
  const CheckpointFile checkpoints("checkpoint", content);
  const std::unique_ptr<LoadedUnit> unit = load_for_analysis(std::move(content));
  const Device device = assigned_device();

  SearchOptions options;
  options.resume_from = checkpoints.load();
  options.checkpoint_interval = std::chrono::milliseconds(200);  // What a stop can lose.
  options.on_progress = [&](const SearchProgress& progress) {
    boinc_fraction_done(progress.fraction_done);
    if (boinc_time_to_checkpoint() != 0) {
      checkpoints.save(progress.checkpoint);
      boinc_checkpoint_completed();
    }
    if (may_go_on()) return true;
    checkpoints.save(progress.checkpoint);
    return false;
  };
  spdlog::info("searching {} on {} ({}), from {} {} of {}", unit->settings().name(), device.name,
               device.id, analysis_of(unit->settings()).trial_name(),
               unit->trials_done(options.resume_from), unit->trials());
  const auto result = open_searcher(device)->search(*unit, options);
  if (!result) return false;
  write_file_atomically(physical_name("result.sah"), unit->format_result(*result, "sah"));
  return true;
}

}  // namespace
}  // namespace chirpgrid

int main() {
  BOINC_OPTIONS options;
  boinc_options_defaults(options);
  // BOINC must not stop the process in the middle of the device's work. Its requests are only
  // noted, and obeyed between ranges, which makes each range a critical section.
  options.direct_process_action = 0;
  if (boinc_init_options(&options) != 0) return 1;
  chirpgrid::set_up_logging("info");
  try {
    // An exit without boinc_finish tells BOINC to start the task again later.
    return chirpgrid::search_task() ? boinc_finish(0) : 0;
  } catch (const chirpgrid::DeviceError& error) {
    spdlog::error("{}", error.what());
    return boinc_temporary_exit(chirpgrid::kRetryAfterDeviceErrorS, error.what());
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
    return boinc_finish_message(1, error.what(), false);
  }
}
