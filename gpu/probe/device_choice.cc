#include "gpu/probe/device_choice.h"

#include <fmt/core.h>

#include <sstream>
#include <stdexcept>

#include "common/text.h"
#include "gpu/worker/worker.h"

namespace chirpgrid {
namespace {

bool is_device_keyword(std::string_view word) {
  return word == "auto" || word == "gpu" || word == kCpuDeviceId;
}

std::string why_no_gpu(const Hardware& hardware) {
  if (hardware.driver.gpus.empty()) return hardware.driver.error;
  const GpuInfo& gpu = hardware.driver.gpus.front();
  return fmt::format("{} cannot be used: {}", gpu.name, hardware.why_unusable(gpu));
}

void add_named_gpu(const std::string& word, const Hardware& hardware, DeviceChoice& choice) {
  const auto& gpus = hardware.driver.gpus;
  const auto is_named = [&](const GpuInfo& gpu) { return names_gpu(word, gpu.uuid); };
  const auto gpu = std::ranges::find_if(gpus, is_named);
  if (gpu == gpus.end()) {
    choice.missing = fmt::format("there is no GPU {}: {}", word,
                                 gpus.empty() ? hardware.driver.error : "see `gpuclient probe`");
  } else if (std::ranges::count_if(gpus, is_named) > 1) {
    choice.missing = fmt::format("{} fits several GPUs: give more of the UUID", word);
  } else if (const std::string reason = hardware.why_unusable(*gpu); !reason.empty()) {
    choice.missing = fmt::format("{} ({}) cannot be used: {}", word, gpu->name, reason);
  } else {
    choice.devices.push_back(gpu_device(*gpu, hardware));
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

}  // namespace

std::vector<std::string> parse_device_list(std::string_view wanted) {
  std::vector<std::string> words;
  std::istringstream list(std::string(wanted) + ',');
  for (std::string word; std::getline(list >> std::ws, word, ',');) {
    word.erase(word.find_last_not_of(' ') + 1);
    if (is_device_keyword(fold_case(word))) {
      word = fold_case(word);
    } else if (first_match(bare_uuid(word), "^([0-9a-f-]{4,36})$").empty()) {
      throw std::invalid_argument(fmt::format(
          "\"{}\" is not auto, cpu, gpu or a GPU's UUID, as `gpuclient probe` shows it", word));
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
          .analyses = analyses};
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
          .analyses = worker.analyses};
}

DeviceChoice choose_devices(std::string_view wanted, unsigned threads, const Hardware& hardware) {
  const std::vector<std::string> words = parse_device_list(wanted);
  const bool automatic = std::ranges::count(words, "auto") > 0;
  DeviceChoice choice;
  if (automatic || std::ranges::count(words, "gpu") > 0) {
    for (const GpuInfo& gpu : hardware.driver.gpus) {
      if (hardware.why_unusable(gpu).empty()) choice.devices.push_back(gpu_device(gpu, hardware));
    }
    if (choice.devices.empty() && !automatic) choice.missing = why_no_gpu(hardware);
  }
  for (const std::string& word : words) {
    if (!is_device_keyword(word)) add_named_gpu(word, hardware, choice);
  }
  const auto gpus = static_cast<unsigned>(choice.devices.size());
  if (std::ranges::count(words, kCpuDeviceId) > 0 || (automatic && gpus == 0)) {
    choice.devices.push_back(cpu_device(hardware.cpu, threads, gpus));
  }

  std::string why = ", as asked";
  if (automatic) why = gpus > 0 ? ": every GPU that works" : ", because " + why_no_gpu(hardware);
  if (!choice.missing.empty()) why = ": " + choice.missing;
  choice.reason = "using " + describe_devices(choice.devices) + why;
  return choice;
}

Hardware probe_for(std::string_view wanted, const ProbePrograms& programs,
                   const std::stop_token& stop) {
  if (parse_device_list(wanted) != std::vector{std::string(kCpuDeviceId)})
    return probe_hardware(programs, stop);
  Hardware hardware;
  hardware.cpu = probe_cpu();
  return hardware;
}

DeviceChoice require_devices(std::string_view wanted, unsigned threads, const Hardware& hardware) {
  DeviceChoice choice = choose_devices(wanted, threads, hardware);
  if (!choice.missing.empty()) {
    throw DeviceError(choice.missing + ". `gpuclient doctor` says how to mend it.");
  }
  return choice;
}

DeviceChoice choose_devices(std::string_view wanted, unsigned threads) {
  return require_devices(wanted, threads, probe_for(wanted));
}

WorkerCommand worker_command(const Device& gpu) {
  WorkerCommand command{gpu.worker, {"--gpu", gpu.id}};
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
