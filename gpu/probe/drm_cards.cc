#include "gpu/probe/drm_cards.h"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <sstream>
#include <utility>

#include "common/files.h"
#include "common/text.h"

namespace chirpgrid {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPciDevices = "sys/bus/pci/devices";
constexpr std::string_view kIntelIntegratedAddress = "0000:00:02.0";

// The first of the files that holds a number.
std::optional<double> first_number(const fs::path& folder, std::initializer_list<const char*> names,
                                   double scale = 1) {
  if (folder.empty()) return std::nullopt;
  for (const char* name : names) {
    std::istringstream text(system_file(folder / name));
    if (double value = 0; text >> value) return value * scale;
  }
  return std::nullopt;
}

fs::path first_entry(const fs::path& folder, std::string_view name_prefix) {
  const std::vector<fs::path> entries = folder_entries(folder, name_prefix);
  return entries.empty() ? fs::path() : entries.front();
}

// i915 has further monitors for parts of the card, with names such as "i915_gt0".
fs::path whole_card_monitor(const fs::path& card) {
  for (const fs::path& monitor : folder_entries(card / "hwmon", "hwmon")) {
    if (system_file(monitor / "name").find("_gt") == std::string::npos) return monitor;
  }
  return {};
}

std::optional<double> processor_temperature_c(const fs::path& root) {
  for (const fs::path& zone : folder_entries(root / "sys/class/thermal", "thermal_zone")) {
    if (system_file(zone / "type") == "x86_pkg_temp") return first_number(zone, {"temp"}, 1e-3);
  }
  return std::nullopt;
}

// The format is that of the kernel's Documentation/gpu/drm-usage-stats.rst.
std::map<std::string, std::string> fdinfo_fields(const std::string& fdinfo) {
  std::map<std::string, std::string> fields;
  std::istringstream lines(fdinfo);
  for (std::string key, value; std::getline(lines, key, ':') && std::getline(lines, value);) {
    fields[key] = trimmed(value);
  }
  return fields;
}

uint64_t fdinfo_bytes(const std::string& value) {
  const int shift = value.ends_with("MiB") ? 20 : value.ends_with("KiB") ? 10 : 0;
  return std::strtoull(value.c_str(), nullptr, 10) << shift;
}

// Playing a video keeps other engines busy, which a search does not need.
bool runs_shaders(const std::string& engine) {
  return !first_match(engine, "^(gfx|compute|render|rcs|ccs)$").empty();
}

}  // namespace

std::string link_name(const fs::path& link) {
  std::error_code not_a_link;
  return fs::read_symlink(link, not_a_link).filename();
}

std::vector<PciCard> read_pci_cards(const fs::path& root) {
  const std::map<std::string, std::string> vendors{
      {"0x10de", "NVIDIA"}, {"0x1002", "AMD"}, {"0x8086", "Intel"}};
  std::vector<PciCard> cards;
  for (const fs::path& device : folder_entries(root / kPciDevices)) {
    const std::string kind = system_file(device / "class");
    if (!kind.starts_with("0x03") && !kind.starts_with("0x12")) continue;
    const auto vendor = vendors.find(system_file(device / "vendor"));
    if (vendor == vendors.end()) continue;
    // Of the accelerators, only AMD's Instinct cards are GPUs.
    if (kind.starts_with("0x12") && vendor->second != "AMD") continue;
    PciCard& card = cards.emplace_back();
    card.address = device.filename();
    card.vendor = vendor->second;
    card.device_id = std::strtoul(system_file(device / "device").c_str(), nullptr, 16);
    card.driver = link_name(device / "driver");
    card.render_node = first_entry(device / "drm", "renderD").filename();
    // amdgpu gives the northbridge's voltage only for a GPU that is part of a processor.
    card.integrated = card.driver == "amdgpu"
                          ? path_exists(whole_card_monitor(device) / "in1_input")
                          : card.vendor == "Intel" && card.address == kIntelIntegratedAddress;
  }
  return cards;
}

SensorsByUuid DrmSensors::read(const SensorRequest& request, Time now) {
  const double now_s = std::chrono::duration<double>(now.time_since_epoch()).count();
  earlier_counts_ = std::exchange(counts_, {});
  SensorsByUuid cards;
  for (const std::string& address : request.pci_addresses) {
    if (!cards.contains(address)) cards[address] = read_card(address, now_s);
  }
  if (request.with_processes && !cards.empty()) add_processes(cards, now_s);
  return cards;
}

// The names and units are those of the kernel's Documentation/gpu/amdgpu/thermal.rst and
// Documentation/ABI/testing/sysfs-driver-intel-{i915,xe}-hwmon.
GpuSensors DrmSensors::read_card(const std::string& address, double now_s) {
  const fs::path card = root_ / kPciDevices / address;
  const fs::path monitor = whole_card_monitor(card);
  GpuSensors sensors;
  sensors.lists_every_process = false;
  sensors.temperature_c = first_number(monitor, {"temp1_input", "temp2_input"}, 1e-3);
  if (!sensors.temperature_c && address == kIntelIntegratedAddress) {
    sensors.temperature_c = processor_temperature_c(root_);
  }
  sensors.energy_joules = first_number(monitor, {"energy1_input", "energy2_input"}, 1e-6);
  sensors.power_w = first_number(monitor, {"power1_average", "power1_input"}, 1e-6);
  if (!sensors.power_w) sensors.power_w = rate(address + " energy", sensors.energy_joules, now_s);
  sensors.power_limit_w = first_number(monitor, {"power1_cap", "power1_max", "power2_max"}, 1e-6);
  if (sensors.power_limit_w == 0) sensors.power_limit_w.reset();  // The limit is off.
  sensors.fan_percent = first_number(monitor, {"pwm1"}, 100.0 / 255);
  sensors.clock_mhz = first_number(monitor, {"freq1_input"}, 1e-6);
  sensors.memory_clock_mhz = first_number(monitor, {"freq2_input"}, 1e-6);

  // Intel's drivers count only the time that the GPU sleeps.
  auto idle_s = first_number(card, {"tile0/gt0/gtidle/idle_residency_ms"}, 1e-3);
  if (!idle_s) {
    idle_s = first_number(first_entry(card / "drm", "card"), {"power/rc6_residency_ms"}, 1e-3);
  }
  sensors.load_percent = first_number(card, {"gpu_busy_percent"});
  if (const auto idle_share = rate(address + " idle", idle_s, now_s)) {
    sensors.load_percent = 100 * std::max(1 - *idle_share, 0.0);
  }

  const auto total_bytes = first_number(card, {"mem_info_vram_total"});
  const auto used_bytes = first_number(card, {"mem_info_vram_used"});
  if (total_bytes && used_bytes) {
    sensors.memory_used_bytes = static_cast<uint64_t>(*used_bytes);
    sensors.memory_free_bytes = static_cast<uint64_t>(std::max(*total_bytes - *used_bytes, 0.0));
  }
  return sensors;
}

// The kernel lets us see only our own user's open files.
void DrmSensors::add_processes(SensorsByUuid& cards, double now_s) {
  for (const fs::path& process : folder_entries(root_ / "proc")) {
    const int pid = leading_number(process.filename().string());
    if (pid == 0) continue;
    for (const fs::path& file : folder_entries(process / "fd")) {
      const std::string name = link_name(file);
      if (!name.starts_with("renderD") && !name.starts_with("card")) continue;
      add_client(pid, system_file(process / "fdinfo" / file.filename()), now_s, cards);
    }
  }
}

void DrmSensors::add_client(int pid, const std::string& fdinfo, double now_s,
                            SensorsByUuid& cards) {
  auto fields = fdinfo_fields(fdinfo);
  const auto card = cards.find(fields["drm-pdev"]);
  const std::string client = fields["drm-pdev"] + " client " + fields["drm-client-id"];
  // Several descriptors may share one client.
  if (card == cards.end() || !counts_.emplace(client, Count{}).second) return;

  double busiest_share = 0;
  uint64_t memory_bytes = 0;
  for (const auto& [key, value] : fields) {
    const double count = std::strtod(value.c_str(), nullptr);
    const std::string engine = key.substr(key.rfind('-') + 1);
    const auto all_cycles = fields.find("drm-total-cycles-" + engine);
    std::optional<double> share;
    if (key == "drm-engine-" + engine) share = rate(client + key, count * 1e-9, now_s);
    if (key == "drm-cycles-" + engine && all_cycles != fields.end()) {
      share = rate(client + key, count, std::strtod(all_cycles->second.c_str(), nullptr));
    }
    if (share && runs_shaders(engine)) busiest_share = std::max(busiest_share, *share);
    if (key == "drm-memory-vram" || key.starts_with("drm-resident-vram")) {
      memory_bytes = std::max(memory_bytes, fdinfo_bytes(value));
    }
  }
  std::vector<GpuProcess>& processes = card->second.processes;
  if (processes.empty() || processes.back().pid != pid) {
    processes.push_back({.pid = pid, .graphics = true, .memory_bytes = 0, .load_percent = 0});
  }
  GpuProcess& process = processes.back();
  process.memory_bytes = process.memory_bytes.value_or(0) + memory_bytes;
  process.load_percent = std::min(process.load_percent.value_or(0) + 100 * busiest_share, 100.0);
}

std::optional<double> DrmSensors::rate(const std::string& counter, std::optional<double> value,
                                       double clock) {
  if (!value) return std::nullopt;
  counts_[counter] = {*value, clock};
  const auto earlier = earlier_counts_.find(counter);
  if (earlier == earlier_counts_.end()) return std::nullopt;
  const Count& before = earlier->second;
  if (clock <= before.clock || *value < before.value) return std::nullopt;
  return (*value - before.value) / (clock - before.clock);
}

}  // namespace chirpgrid
