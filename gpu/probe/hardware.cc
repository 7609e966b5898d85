#include "gpu/probe/hardware.h"

#include <fmt/core.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <set>
#include <sstream>
#include <system_error>
#include <thread>

#include "common/files.h"
#include "common/os.h"
#include "common/text.h"
#include "gpu/probe/gpu_attributes.h"
#include "gpu/probe/opencl_probe.h"
#include "gpu/probe/probe_children.h"

namespace chirpgrid {
namespace {

DriverInfo probe_driver(const ProbePrograms& programs, const std::stop_token& stop) {
  DriverInfo failed;
  return ask_probe({"the NVIDIA driver"}, decode_driver_info, programs, stop, failed.error)
      .value_or(failed);
}

void read_about_line(const std::string& line, WorkerBuild& build) {
  const size_t equals = line.find('=');
  const std::string key = line.substr(0, equals);
  std::istringstream values(line.substr(equals + 1));
  if (key == "cuda_runtime") values >> build.cuda_runtime;
  if (key == "analysis") build.analyses.push_back(values.str());
  if (key == "architectures") {
    for (std::string value; std::getline(values, value, ',');) {
      build.architectures.push_back(leading_number(value));
    }
  }
}

bool cuda_serves_its_cards(const Hardware& hardware) {
  const auto& gpus = hardware.driver.gpus;
  return std::ranges::any_of(gpus, &GpuInfo::visible_to_cuda) &&
         std::ranges::all_of(gpus, [&](const GpuInfo& gpu) {
           return !gpu.visible_to_cuda || hardware.why_unusable(gpu).empty();
         });
}

unsigned count_cores(const std::filesystem::path& root) {
  std::set<std::string> cores;
  for (const auto& cpu : folder_entries(root / "sys/devices/system/cpu", "cpu")) {
    cores.insert(system_file(cpu / "topology/thread_siblings_list"));
  }
  cores.erase("");
  return static_cast<unsigned>(cores.size());
}

std::string simd_level() {
  const auto targets = hwy::SupportedTargets();
  const std::string best = hwy::TargetName(targets & -targets);  // Lower bits are better.
  return best.starts_with("AVX3") ? "AVX-512" : best;
}

}  // namespace

std::string GpuInfo::compute_capability() const {
  return fmt::format("{}.{}", architecture / 10, architecture % 10);
}

bool GpuInfo::prohibits_computing() const {
  return attributes.contains("compute_mode") &&
         attributes.at("compute_mode") == kComputeModeProhibited;
}

bool DriverInfo::shows_one_gpu_at_a_time() const {
  return std::ranges::any_of(gpus, &GpuInfo::is_mig_slice);
}

// Within one major version of CUDA, machine code runs on any driver.
bool WorkerBuild::needs_newer_than(const DriverInfo& driver) const {
  return driver.cuda_version != 0 && driver.cuda_version / 1000 < cuda_runtime / 1000;
}

// A card newer than any that the worker has machine code for runs its PTX.
bool WorkerBuild::supports(const GpuInfo& gpu) const {
  return architectures.empty() || gpu.architecture >= std::ranges::min(architectures);
}

bool Hardware::variable_may_hide_gpus() const {
  constexpr int kNoDevice = 100;       // CUDA_ERROR_NO_DEVICE
  constexpr int kInvalidDevice = 101;  // CUDA_ERROR_INVALID_DEVICE
  const int status = driver.cuda_status;
  return cuda_visible_devices && (status == 0 || status == kNoDevice || status == kInvalidDevice);
}

WorkerBuild Hardware::worker_for(const GpuInfo& gpu) const {
  // A missing library is easier to mend than an old driver, and that than an old card.
  const auto obstacle = [&](const WorkerBuild& worker) {
    if (!worker.error.empty()) return 1;
    if (!worker.supports(gpu)) return 3;
    return worker.needs_newer_than(driver) ? 2 : 0;
  };
  if (workers.empty()) return {};
  const WorkerBuild& best = *std::ranges::min_element(workers, {}, obstacle);
  return obstacle(best) == 3 ? workers.back() : best;  // The last goes back furthest.
}

std::string Hardware::why_unusable(const GpuInfo& gpu) const {
  if (!gpu.visible_to_cuda) {
    if (variable_may_hide_gpus()) {
      return fmt::format("CUDA_VISIBLE_DEVICES=\"{}\" hides it", *cuda_visible_devices);
    }
    return driver.error.empty() ? "CUDA does not show it" : driver.error;
  }
  const WorkerBuild worker = worker_for(gpu);
  if (!worker.installed()) return "this build has no CUDA worker (gpuclient-cuda)";
  if (!worker.error.empty()) return "the CUDA worker does not start: " + worker.error;
  if (!worker.supports(gpu)) {
    const int oldest = std::ranges::min(worker.architectures);
    return fmt::format("its compute capability is {}, and this build needs {}.{}",
                       gpu.compute_capability(), oldest / 10, oldest % 10);
  }
  if (worker.needs_newer_than(driver)) {
    return fmt::format("the driver runs CUDA up to {}, and this build needs {} (driver {})",
                       cuda_version_text(driver.cuda_version),
                       cuda_version_text(worker.cuda_runtime),
                       oldest_driver_for(worker.cuda_runtime));
  }
  return gpu.prohibits_computing() ? "its compute mode is \"prohibited\"" : "";
}

std::string bare_uuid(std::string_view text) {
  const std::string lower = fold_case(text);
  const std::string prefix = lower.substr(0, 4);
  return prefix == "gpu-" || prefix == "mig-" || prefix == "ocl-" ? lower.substr(4) : lower;
}

bool names_gpu(std::string_view word, std::string_view uuid) {
  return bare_uuid(uuid).starts_with(bare_uuid(word));
}

std::string cuda_version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

int oldest_driver_for(int cuda_runtime) { return cuda_runtime / 1000 == 12 ? 525 : 580; }

WorkerBuild probe_worker(const std::filesystem::path& program, const ProbePrograms& programs,
                         const std::stop_token& stop) {
  WorkerBuild build;
  build.program = program;
  std::string last_words = "it does not answer";
  try {
    LineProcess child(program, {"--about"});
    const auto deadline = probe_deadline(programs);
    while (const auto line = child.read_line(deadline, stop)) read_about_line(*line, build);
    if (!child.last_error_line().empty()) last_words = child.last_error_line();
  } catch (const std::system_error& error) {
    last_words = error.what();
  }
  if (build.cuda_runtime == 0 && build.analyses.empty()) build.error = last_words;
  return build;
}

Hardware probe_hardware(const ProbePrograms& programs, const std::stop_token& stop,
                        OpenClListed when) {
  Hardware hardware;
  const bool certainly =
      when == OpenClListed::kAlways || may_have_other_cards(programs.system_root);
  auto opencl = std::async(certainly ? std::launch::async : std::launch::deferred,
                           [&] { return probe_opencl(programs, stop); });
  auto driver = std::async(std::launch::async, [&] { return probe_driver(programs, stop); });
  hardware.cpu = probe_cpu();
  for (const auto& program : {programs.worker, programs.cuda12_worker}) {
    if (path_exists(program)) hardware.workers.push_back(probe_worker(program, programs, stop));
  }
  hardware.driver = driver.get();
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    hardware.cuda_visible_devices = visible;
  }
  if (certainly || !cuda_serves_its_cards(hardware)) hardware.opencl = opencl.get();
  return hardware;
}

SensorsByUuid SensorReader::read_all(const std::stop_token& stop, const SensorRequest& request) {
  if (!child_) {
    try {
      child_ = std::make_unique<LineProcess>(
          programs_.probe, std::vector<std::string>{"--sensors", programs_.system_root});
    } catch (const std::system_error&) {
      return {};
    }
  }
  child_->write_line(encode_sensor_request(request));
  const auto deadline = probe_deadline(programs_);
  while (const auto line = child_->read_line(deadline, stop)) {
    if (auto sensors = decode_sensors(*line)) return *std::move(sensors);
  }
  close();
  return {};
}

CpuInfo probe_cpu(const std::filesystem::path& root) {
  CpuInfo cpu;
  cpu.name = first_match(system_file(root / "proc/cpuinfo"), "^model name[ \t]*: *(.*[^ ]) *$");
  // ARM's kernel names no processor, but a board names itself.
  if (cpu.name.empty()) cpu.name = system_file(root / "sys/firmware/devicetree/base/model");
  std::erase(cpu.name, '\0');
  if (cpu.name.empty() || cpu.name == "unknown") cpu.name = "CPU";
  cpu.threads = std::max(std::thread::hardware_concurrency(), 1U);
  cpu.cores = count_cores(root);
  if (cpu.cores == 0) cpu.cores = cpu.threads;
  cpu.usable_threads = usable_cores(root);
  cpu.simd = simd_level();
  cpu.memory_bytes = physical_memory_bytes();
  return cpu;
}

}  // namespace chirpgrid
