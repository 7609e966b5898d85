#include "client/daemon/devices/rig_watcher.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "client/daemon/rules.h"
#include "common/files.h"
#include "common/text.h"

namespace chirpgrid {
namespace {

bool is_on_battery(const std::filesystem::path& root) {
  bool discharging = false;
  for (const auto& supply : folder_entries(root / "sys/class/power_supply")) {
    if (system_file(supply / "scope") == "Device") continue;  // A mouse's battery, say.
    const std::string type = system_file(supply / "type");
    if (type == "Battery" || type == "UPS") {
      discharging = discharging || system_file(supply / "status") == "Discharging";
    } else if (system_file(supply / "online") == "1") {
      return false;
    }
  }
  return discharging;
}

// Changes when a driver or a card comes or goes, and costs far less than a probe.
std::string driver_files(const std::filesystem::path& root) {
  std::string text = system_file(root / "proc/driver/nvidia/version");
  for (const auto& card : folder_entries(root / "proc/driver/nvidia/gpus")) text += card;
  for (const auto& device : folder_entries(root / "dev", "nvidia")) text += device;
  for (const char* folder : {"dev/dri", "etc/OpenCL/vendors"}) {
    for (const auto& file : folder_entries(root / folder)) text += file;
  }
  return text;
}

// The workers of other clients count too, or two clients would yield to each other for ever.
// A card's UUID has the same digits under either back end.
std::set<int> worker_pids_on(const std::string& id, const Surroundings& surroundings) {
  const ProbePrograms& programs = surroundings.probe_programs;
  std::set<int> pids;
  for (const auto& process : folder_entries(surroundings.system_root / "proc")) {
    const int pid = leading_number(process.filename().string());
    const std::string command = pid == 0 ? "" : system_file(process / "cmdline");
    const auto has = [&](const std::string& word) {
      return command.find(word) != std::string::npos;
    };
    if (has(bare_uuid(id)) &&
        (has(programs.worker.filename()) || has(programs.opencl_worker.filename()))) {
      pids.insert(pid);
    }
  }
  return pids;
}

bool awaits_a_gpu(const Hardware& hardware, const Preferences& preferences) {
  const DeviceChoice choice = choose_devices(preferences.devices, 0, hardware);
  return !choice.missing.empty() || std::ranges::none_of(choice.devices, &Device::is_gpu);
}

bool shows_gpus(const Hardware& hardware) {
  return std::ranges::any_of(hardware.driver.gpus, &GpuInfo::visible_to_cuda);
}

bool has_failed_opencl_driver(const OpenClInfo& opencl) {
  return std::ranges::any_of(opencl.drivers,
                             [](const OpenClDriver& driver) { return !driver.error.empty(); });
}

}  // namespace

Instant RigWatcher::step(const std::stop_token& stop) {
  if (instant_now() < next_look_) return next_look_;
  const Preferences preferences = shared_.preferences.get();
  view_.on_battery = is_on_battery(shared_.surroundings.system_root);
  if (preferences.devices == kCpuDeviceId) {
    if (!view_.hardware) view_.hardware.emplace().cpu = probe_cpu();
  } else {
    probe_if_due(preferences, stop);
    read_sensors(preferences, stop);
    if (preferences.yield_to_programs) find_other_programs();
  }
  publish();
  next_look_ = from_now(shared_.surroundings.timings.sensors);
  return next_look_;
}

void RigWatcher::probe_if_due(const Preferences& preferences, const std::stop_token& stop) {
  const Surroundings& surroundings = shared_.surroundings;
  const std::string files = driver_files(surroundings.system_root);
  if (probed_at_) {
    const bool changed = files != probed_driver_files_;
    if (!changed && !awaits_a_gpu(*view_.hardware, preferences)) return;
    // A probe that finds no driver costs nothing. One that wakes the cards does.
    const OpenClInfo& opencl = view_.hardware->opencl;
    const bool is_dear =
        shows_gpus(*view_.hardware) || !opencl.devices.empty() || has_failed_opencl_driver(opencl);
    const int patience = !changed && is_dear ? 3 : 1;
    if (instant_now() - *probed_at_ < patience * surroundings.timings.probe) return;
  }
  probed_at_ = instant_now();
  Hardware hardware = probe_hardware(surroundings.probe_programs, stop);
  // One sick card can spoil a probe. The others go on, and a card that has gone soon fails.
  if (view_.hardware && shows_gpus(*view_.hardware) && !shows_gpus(hardware)) return;
  if (view_.hardware && has_failed_opencl_driver(hardware.opencl) &&
      hardware.opencl.devices.size() < view_.hardware->opencl.devices.size()) {
    hardware.opencl = view_.hardware->opencl;
  }
  probed_driver_files_ = files;
  sensors_.close();
  view_.sensors.clear();
  for (const GpuInfo& gpu : hardware.driver.gpus) view_.sensors[gpu.uuid] = gpu.sensors;
  for (const OpenClDevice& device : hardware.opencl.devices)
    view_.sensors[device.id] = device.sensors;
  view_.hardware = std::move(hardware);
  publish();
}

void RigWatcher::read_sensors(const Preferences& preferences, const std::stop_token& stop) {
  std::vector<Device> gpus = choose_devices(preferences.devices, 0, *view_.hardware).devices;
  std::erase_if(gpus, [&](const Device& device) {
    return device.is_processor() || shared_.pauses.left_of(device.id);
  });
  // Reading keeps a laptop's card awake, and the driver from being unloaded.
  if (gpus.empty() || (view_.on_battery && preferences.rest_on_battery)) {
    sensors_.close();
    view_.sensors.clear();
    return;
  }
  view_.sensors = read_sensors_of(gpus, sensors_, preferences.yield_to_programs, stop);
  for (const Device& gpu : gpus) {
    if (view_.sensors[gpu.id].temperature_c || stop.stop_requested()) continue;
    if (!without_temperature_.insert(gpu.id).second) continue;
    spdlog::warn(
        "the driver gives no temperature for {} ({}), so max_temperature cannot protect it",
        gpu.name, gpu.id);
  }
}

bool RigWatcher::is_used_by_others(const std::string& id, const GpuSensors& sensors) {
  // Looking through /proc is the dear part, and is not needed if nothing works on the card.
  if (sensors.lists_every_process && !others_are_working(sensors.processes, {})) return false;
  const std::set<int> workers = worker_pids_on(id, shared_.surroundings);
  return others_are_working(sensors.processes, workers) ||
         (!sensors.lists_every_process &&
          unlisted_programs_are_working(sensors, workers, quiet_bytes_[id]));
}

void RigWatcher::find_other_programs() {
  for (const auto& [uuid, sensors] : view_.sensors) {
    const bool seen = is_used_by_others(uuid, sensors);
    int& sightings = sightings_in_a_row_[uuid];
    sightings = seen ? sightings + 1 : 0;
    // The driver may list a worker of ours for a moment after it has ended.
    if (sightings >= 2) yield_until_[uuid] = from_now(shared_.surroundings.timings.yield_hold);
  }
  view_.wanted_by_others.clear();
  for (const auto& [uuid, until] : yield_until_) {
    if (instant_now() < until) view_.wanted_by_others.insert(uuid);
  }
}

void RigWatcher::publish() {
  published_.set(view_);
  shared_.wakeup.note_change();
}

}  // namespace chirpgrid
