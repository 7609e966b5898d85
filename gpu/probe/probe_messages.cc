#include <nlohmann/json.hpp>

#include "common/json.h"
#include "gpu/probe/gpu_attributes.h"
#include "gpu/probe/hardware.h"

namespace chirpgrid {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuProcess, pid, graphics, memory_bytes, load_percent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuSensors, temperature_c, power_w, power_limit_w, fan_percent,
                                   load_percent, energy_joules, clock_mhz, memory_clock_mhz,
                                   memory_free_bytes, processes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuInfo, uuid, name, pci_address, architecture,
                                   memory_total_bytes, visible_to_cuda, attributes, sensors)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DriverInfo, version, cuda_version, cuda_status, nvml_status,
                                   error, gpus)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CpuInfo, name, cores, threads, usable_threads, simd,
                                   memory_bytes)

namespace {

using nlohmann::json;

std::string probe_json_text(const json& value, int indent = -1) {
  return value.dump(indent, ' ', false, json::error_handler_t::replace);
}

template <class T>
std::optional<T> decode_json_line(const std::string& line) {
  try {
    return json::parse(line).get<T>();
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

json text_or_null(const std::string& text) { return text.empty() ? json() : json(text); }

json cuda_version_or_null(int version) {
  return version == 0 ? json() : json(cuda_version_text(version));
}

json attribute_json(const GpuAttribute& attribute, int value) {
  if (attribute.kind == GpuAttribute::Kind::kYesNo) return value != 0;
  if (attribute.kind == GpuAttribute::Kind::kComputeMode) return compute_mode_name(value);
  return value;
}

json gpu_json(const GpuInfo& gpu, const Hardware& hardware) {
  json out = gpu.sensors;
  out["uuid"] = gpu.uuid;
  out["name"] = gpu.name;
  out["pci_address"] = gpu.pci_address;
  out["compute_capability"] = gpu.compute_capability();
  out["memory_total_bytes"] = gpu.memory_total_bytes;
  for (const GpuAttribute& attribute : kGpuAttributes) {
    const std::string key(attribute.key);
    const auto found = gpu.attributes.find(key);
    out[key] = found == gpu.attributes.end() ? json() : attribute_json(attribute, found->second);
  }
  const std::string reason = hardware.why_unusable(gpu);
  out["usable"] = reason.empty();
  out["reason"] = text_or_null(reason);
  out["worker"] =
      reason.empty() ? json(hardware.worker_for(gpu).program.filename().string()) : json();
  return out;
}

}  // namespace

std::string encode_driver_info(const DriverInfo& driver) { return probe_json_text(driver); }
std::string encode_sensors(const SensorsByUuid& sensors) { return probe_json_text(sensors); }

std::optional<DriverInfo> decode_driver_info(const std::string& line) {
  return decode_json_line<DriverInfo>(line);
}

std::optional<SensorsByUuid> decode_sensors(const std::string& line) {
  return decode_json_line<SensorsByUuid>(line);
}

std::string hardware_json(const Hardware& hardware) {
  json out;
  out["driver_version"] = text_or_null(hardware.driver.version);
  out["driver_cuda_version"] = cuda_version_or_null(hardware.driver.cuda_version);
  out["driver_error"] = text_or_null(hardware.driver.error);
  out["runtime_cuda_version"] =
      cuda_version_or_null(hardware.workers.empty() ? 0 : hardware.workers.front().cuda_runtime);
  out["workers"] = json::array();
  for (const WorkerBuild& worker : hardware.workers) {
    out["workers"].push_back({{"program", worker.program.filename().string()},
                              {"runtime_cuda_version", cuda_version_or_null(worker.cuda_runtime)},
                              {"architectures", worker.architectures},
                              {"error", text_or_null(worker.error)}});
  }
  out["gpus"] = json::array();
  for (const GpuInfo& gpu : hardware.driver.gpus) out["gpus"].push_back(gpu_json(gpu, hardware));
  out["cpu"] = hardware.cpu;
  out["cpu"]["usable"] = true;
  return probe_json_text(out, 2);
}

}  // namespace chirpgrid
