#include "gpu/probe/device_choice.h"

#include <fmt/core.h>

#include <functional>
#include <sstream>
#include <stdexcept>

#include "common/text.h"
#include "common/vendors.h"
#include "gpu/worker/worker.h"

namespace chirpgrid {
namespace {

std::string why_opencl_has_none(const OpenClInfo& opencl, bool gpus_only) {
  for (const OpenClDevice& device : opencl.devices) {
    const std::string reason = opencl.why_unusable(device);
    if (reason.empty() || (gpus_only && !device.is_gpu)) continue;
    return fmt::format("{} cannot be used: {}", device.name, reason);
  }
  const std::string reason = opencl.why_no_device();
  return reason.empty() ? "no OpenCL driver shows a GPU" : reason;
}

std::string why_no_gpu(const Hardware& hardware) {
  if (hardware.driver.gpus.empty()) {
    if (!hardware.opencl.listed) return hardware.driver.error;
    return hardware.driver.error + ", and " + why_opencl_has_none(hardware.opencl, true);
  }
  const GpuInfo& gpu = hardware.driver.gpus.front();
  return fmt::format("{} cannot be used: {}", gpu.name, hardware.why_unusable(gpu));
}

bool has_opencl_prefix(const std::string& word) {
  return fold_case(word).starts_with(fold_case(opencl::kIdPrefix));
}

struct NamedDevice {
  Device device;
  std::string why_unusable;
};

// A card that CUDA cannot serve still answers to its UUID, through OpenCL.
NamedDevice through_best_back_end(const GpuInfo& gpu, const Hardware& hardware) {
  for (const OpenClDevice& device : hardware.gpus_left_to_opencl()) {
    if (hardware.cuda_twin_of(device) == &gpu) return {opencl_device(device, hardware), ""};
  }
  return {gpu_device(gpu, hardware), hardware.why_unusable(gpu)};
}

std::vector<NamedDevice> devices_named(const std::string& word, const Hardware& hardware) {
  std::vector<NamedDevice> named;
  for (const GpuInfo& gpu : hardware.driver.gpus) {
    if (has_opencl_prefix(word) || !names_gpu(word, gpu.uuid)) continue;
    named.push_back(through_best_back_end(gpu, hardware));
  }
  if (!named.empty()) return named;
  for (const OpenClDevice& device : hardware.opencl.devices) {
    if (!names_gpu(word, device.id)) continue;
    named.push_back({opencl_device(device, hardware), hardware.opencl.why_unusable(device)});
  }
  return named;
}

void add_named_gpu(const std::string& word, const Hardware& hardware, DeviceChoice& choice) {
  const std::vector<NamedDevice> named = devices_named(word, hardware);
  if (named.empty()) {
    const std::string cause = has_opencl_prefix(word)        ? hardware.opencl.why_no_device()
                              : hardware.driver.gpus.empty() ? hardware.driver.error
                                                             : "";
    choice.missing = fmt::format("there is no GPU {}: {}", word,
                                 cause.empty() ? "see `gpuclient probe`" : cause);
  } else if (named.size() > 1) {
    choice.missing = fmt::format("{} fits several GPUs: give more of the UUID", word);
  } else if (const auto& [device, reason] = named.front(); !reason.empty()) {
    choice.missing = fmt::format("{} ({}) cannot be used: {}", word, device.name, reason);
  } else {
    choice.devices.push_back(device);
  }
}

std::vector<Device> each_gpu_once(const Hardware& hardware) {
  std::vector<Device> gpus;
  for (const GpuInfo& gpu : hardware.driver.gpus) {
    if (hardware.why_unusable(gpu).empty()) gpus.push_back(gpu_device(gpu, hardware));
  }
  for (const OpenClDevice& device : hardware.gpus_left_to_opencl()) {
    gpus.push_back(opencl_device(device, hardware));
  }
  return gpus;
}

void add_opencl_devices(const Hardware& hardware, DeviceChoice& choice) {
  for (const OpenClDevice& device : hardware.opencl.devices) {
    const bool is_chosen = std::ranges::count(choice.devices, device.id, &Device::id) > 0;
    if (is_chosen || !hardware.opencl.why_unusable(device).empty()) continue;
    choice.devices.push_back(opencl_device(device, hardware));
  }
  if (std::ranges::none_of(choice.devices, &Device::uses_opencl)) {
    choice.missing = why_opencl_has_none(hardware.opencl, false);
  }
}

std::string describe_devices(const std::vector<Device>& devices) {
  std::string text;
  for (const Device& device : devices) {
    if (!text.empty()) text += ", ";
    text += device.is_gpu() ? fmt::format("{} ({})", device.name, device.id)
                            : fmt::format("the CPU ({} thread{}, {})", device.threads,
                                          device.threads == 1 ? "" : "s", device.driver);
  }
  return text.empty() ? "no device" : text;
}

DeviceChoice choose_among(std::vector<Device> gpus, std::string_view wanted, unsigned threads,
                          const Hardware& hardware) {
  const std::vector<std::string> words = parse_device_list(wanted);
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  DeviceChoice choice;
  if (has("auto") || has("gpu")) {
    choice.devices = std::move(gpus);
    if (choice.devices.empty() && !has("auto")) choice.missing = why_no_gpu(hardware);
  }
  if (has("opencl")) add_opencl_devices(hardware, choice);
  for (const std::string& word : words) {
    if (!is_device_keyword(word)) add_named_gpu(word, hardware, choice);
  }
  const bool has_gpu = !choice.devices.empty();
  const auto cards = static_cast<unsigned>(std::ranges::count_if(choice.devices, &Device::is_card));
  // An integrated GPU may well be slower than its processor.
  if (has(kCpuDeviceId) || (has("auto") && cards == 0)) {
    choice.devices.push_back(cpu_device(hardware.cpu, threads, cards));
  }

  std::string why = ", as asked";
  if (has("auto")) why = has_gpu ? ": every GPU that works" : ", because " + why_no_gpu(hardware);
  if (!choice.missing.empty()) why = ": " + choice.missing;
  choice.reason = "using " + describe_devices(choice.devices) + why;
  return choice;
}

}  // namespace

bool is_device_keyword(std::string_view word) {
  return word == "auto" || word == "gpu" || word == "opencl" || word == kCpuDeviceId;
}

std::vector<std::string> parse_device_list(std::string_view wanted) {
  std::vector<std::string> words;
  std::istringstream list(std::string(wanted) + ',');
  for (std::string word; std::getline(list >> std::ws, word, ',');) {
    word.erase(word.find_last_not_of(' ') + 1);
    if (is_device_keyword(fold_case(word))) {
      word = fold_case(word);
    } else if (first_match(bare_uuid(word), "^([0-9a-f-]{4,36})$").empty()) {
      throw std::invalid_argument(fmt::format(
          "\"{}\" is not auto, cpu, gpu, opencl or a GPU's UUID, as `gpuclient probe` shows it",
          word));
    }
    words.push_back(word);
  }
  return words;
}

Device cpu_device(const CpuInfo& cpu, unsigned threads, unsigned gpus_beside) {
  const unsigned spare = cpu.usable_threads - std::min(gpus_beside, cpu.usable_threads - 1);
  std::vector<std::string> analyses;
  for (const SearcherFactory& factory : all_searchers()) analyses.emplace_back(factory.analysis);
  return {.id = std::string(kCpuDeviceId),
          .name = cpu.name,
          .driver = cpu.simd,
          .compute_capability = "",
          .memory_bytes = cpu.memory_bytes,
          .threads = threads == 0 ? spare : threads,
          .analyses = analyses,
          .vendor = std::string(vendor_named_in(cpu.name)),
          .type = Device::Type::kProcessor};
}

Device gpu_device(const GpuInfo& gpu, const Hardware& hardware) {
  const DriverInfo& driver = hardware.driver;
  const WorkerBuild worker = hardware.worker_for(gpu);
  return {.id = gpu.uuid,
          .name = gpu.name,
          .driver = driver.version.empty() ? "CUDA " + cuda_version_text(driver.cuda_version)
                                           : driver.version,
          .compute_capability = gpu.compute_capability(),
          .memory_bytes = gpu.memory_total_bytes,
          .worker = worker.program,
          .hides_other_gpus = driver.shows_one_gpu_at_a_time(),
          .analyses = worker.analyses,
          .vendor = "NVIDIA",
          .nvml_uuid = gpu.uuid};
}

Device opencl_device(const OpenClDevice& device, const Hardware& hardware) {
  using enum Device::Type;
  const GpuInfo* twin = hardware.cuda_twin_of(device);
  return {.id = device.id,
          .name = device.name,
          .driver = device.driver_version + " " + device.platform,
          .compute_capability = "",
          .memory_bytes = device.memory_bytes,
          .worker = hardware.opencl.worker.program,
          .analyses = hardware.opencl.worker.analyses,
          .vendor = device.vendor,
          .type = !device.is_gpu      ? kProcessor
                  : device.integrated ? kIntegrated
                                      : kCard,
          .worker_variables = device.variables,
          .nvml_uuid = twin == nullptr ? "" : twin->uuid,
          .pci_address = device.pci_address};
}

std::optional<Device> opencl_stand_in(const Device& gpu, const Hardware& hardware) {
  for (const OpenClDevice& device : hardware.opencl.devices) {
    const GpuInfo* twin = hardware.cuda_twin_of(device);
    if (twin == nullptr || twin->uuid != gpu.id) continue;
    if (hardware.opencl.why_unusable(device).empty()) return opencl_device(device, hardware);
  }
  return std::nullopt;
}

DeviceChoice choose_devices(std::string_view wanted, unsigned threads, const Hardware& hardware) {
  return choose_among(each_gpu_once(hardware), wanted, threads, hardware);
}

Hardware probe_for(std::string_view wanted, const ProbePrograms& programs,
                   const std::stop_token& stop) {
  const std::vector<std::string> words = parse_device_list(wanted);
  if (words == std::vector{std::string(kCpuDeviceId)}) {
    Hardware hardware;
    hardware.cpu = probe_cpu();
    return hardware;
  }
  const bool may_name_opencl_device = std::ranges::any_of(words, [](const std::string& word) {
    return word == "opencl" || has_opencl_prefix(word) ||
           (!is_device_keyword(word) && bare_uuid(word) == fold_case(word));
  });
  return probe_hardware(
      programs, stop,
      may_name_opencl_device ? OpenClListed::kAlways : OpenClListed::kUnlessCudaServesEveryCard);
}

DeviceChoice require_devices(std::string_view wanted, unsigned threads, const Hardware& hardware) {
  std::vector<Device> gpus = each_gpu_once(hardware);
  if (std::ranges::any_of(gpus, &Device::is_card)) {
    std::erase_if(gpus, std::not_fn(&Device::is_card));
  }
  DeviceChoice choice = choose_among(std::move(gpus), wanted, threads, hardware);
  if (!choice.missing.empty()) {
    throw DeviceError(choice.missing + ". `gpuclient doctor` says how to mend it.");
  }
  return choice;
}

DeviceChoice choose_devices(std::string_view wanted, unsigned threads) {
  return require_devices(wanted, threads, probe_for(wanted));
}

SensorsByUuid read_sensors_of(const std::vector<Device>& devices, SensorReader& reader,
                              bool with_processes, const std::stop_token& stop) {
  SensorRequest request{.with_processes = with_processes};
  for (const Device& device : devices) {
    if (!device.nvml_uuid.empty() || device.pci_address.empty()) continue;
    request.pci_addresses.push_back(device.pci_address);
  }
  SensorsByUuid read = reader.read_all(stop, request);
  SensorsByUuid by_id;
  for (const Device& device : devices) {
    by_id[device.id] = read[device.nvml_uuid.empty() ? device.pci_address : device.nvml_uuid];
  }
  return by_id;
}

WorkerCommand worker_command(const Device& gpu) {
  WorkerCommand command{gpu.worker, {"--gpu", gpu.id}};
  command.variables = gpu.worker_variables;
  // The driver compiles kernels as units first need them, which took over a minute on a busy
  // machine.
  if (gpu.uses_opencl()) command.timeout = std::chrono::minutes(5);
  if (gpu.hides_other_gpus) command.variables = {"CUDA_VISIBLE_DEVICES=" + gpu.id};
  return command;
}

std::unique_ptr<Searcher> open_searcher(const Device& device) {
  return device.is_gpu() ? open_worker_searcher(worker_command(device))
                         : open_cpu_searcher(device.threads);
}

OpenDevice open_first_device(std::string_view wanted, unsigned threads) {
  const DeviceChoice choice = choose_devices(wanted, threads);
  std::string failure;
  for (const Device& device : choice.devices) {
    std::string reason = choice.reason;
    if (choice.devices.size() > 1) {
      reason = "using " + describe_devices({device}) + ": the first device that works";
    }
    try {
      return {device, open_searcher(device), reason};
    } catch (const DeviceError& error) {
      failure = fmt::format("{} does not start: {}", device.name, error.what());
    }
  }
  if (std::ranges::count(parse_device_list(wanted), "auto") == 0) throw DeviceError(failure);
  const Device cpu = cpu_device(probe_cpu(), threads);
  return {cpu, open_searcher(cpu), "using " + describe_devices({cpu}) + ", because " + failure};
}

}  // namespace chirpgrid
