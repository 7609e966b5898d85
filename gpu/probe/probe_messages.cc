#include <nlohmann/json.hpp>

#include "common/json.h"
#include "gpu/probe/gpu_attributes.h"
#include "gpu/probe/hardware.h"

namespace chirpgrid {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuProcess, pid, graphics, memory_bytes, load_percent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuSensors, temperature_c, power_w, power_limit_w, fan_percent,
                                   load_percent, energy_joules, clock_mhz, memory_clock_mhz,
                                   memory_free_bytes, memory_used_bytes, processes,
                                   lists_every_process)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SensorRequest, pci_addresses, with_processes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuInfo, uuid, name, pci_address, architecture,
                                   memory_total_bytes, visible_to_cuda, attributes, sensors)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DriverInfo, version, cuda_version, cuda_status, nvml_status,
                                   error, gpus)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OpenClDevice, id, name, vendor, platform, driver_version,
                                   c_version, is_gpu, integrated, memory_bytes, compute_units,
                                   pci_address, uuid, sensors, place_among_gpus)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OpenClListing, has_loader, devices, load_error)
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

json readings_json(const GpuSensors& sensors) {
  json out = sensors;
  for (const char* key : {"memory_used_bytes", "lists_every_process"}) out.erase(key);
  return out;
}

json gpu_json(const GpuInfo& gpu, const Hardware& hardware) {
  json out = readings_json(gpu.sensors);
  out["vendor"] = "NVIDIA";
  out["back_end"] = "cuda";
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

json opencl_device_json(const OpenClDevice& device, const Hardware& hardware) {
  json out = readings_json(device.sensors);
  const std::string reason = hardware.opencl.why_unusable(device);
  out.update({{"uuid", device.id},
              {"name", device.name},
              {"vendor", device.vendor},
              {"back_end", "opencl"},
              {"type", device.is_gpu ? "gpu" : "cpu"},
              {"integrated", device.integrated},
              {"platform", device.platform},
              {"driver_version", device.driver_version},
              {"pci_address", text_or_null(device.pci_address)},
              {"memory_total_bytes", device.memory_bytes},
              {"compute_units", device.compute_units},
              {"usable", reason.empty()},
              {"reason", text_or_null(reason)},
              {"taken_by_auto", hardware.is_left_to_opencl(device)}});
  return out;
}

json opencl_json(const Hardware& hardware) {
  json out{{"error", text_or_null(hardware.opencl.why_no_device())}, {"devices", json::array()}};
  for (const OpenClDevice& device : hardware.opencl.devices) {
    out["devices"].push_back(opencl_device_json(device, hardware));
  }
  return out;
}

}  // namespace

std::string encode_driver_info(const DriverInfo& driver) { return probe_json_text(driver); }
std::string encode_opencl_listing(const OpenClListing& listing) { return probe_json_text(listing); }
std::string encode_sensor_request(const SensorRequest& request) { return probe_json_text(request); }
std::string encode_sensors(const SensorsByUuid& sensors) { return probe_json_text(sensors); }

std::optional<DriverInfo> decode_driver_info(const std::string& line) {
  return decode_json_line<DriverInfo>(line);
}

std::optional<OpenClListing> decode_opencl_listing(const std::string& line) {
  return decode_json_line<OpenClListing>(line);
}

std::optional<SensorRequest> decode_sensor_request(const std::string& line) {
  return decode_json_line<SensorRequest>(line);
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
  out["opencl"] = opencl_json(hardware);
  out["cpu"] = hardware.cpu;
  out["cpu"]["usable"] = true;
  return probe_json_text(out, 2);
}

}  // namespace chirpgrid
