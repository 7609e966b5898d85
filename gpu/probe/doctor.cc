#include "gpu/probe/doctor.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "common/text.h"

namespace chirpgrid {
namespace {

using Findings = std::vector<Finding>;

constexpr int kCudaDriverMismatch = 803;  // CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
constexpr int kNvmlDriverMismatch = 18;   // NVML_ERROR_LIB_RM_VERSION_MISMATCH
constexpr int kOldestCuda12Architecture = 50;

Finding no_card(const SystemFacts& facts) {
  Remedy remedy{
      "# If there should be one, check its seat and power cables, and then:",
      "lspci | grep -e VGA -e 3D -e Display",
      "# The CPU works without one. To check only that:", "gpuclient doctor --device cpu"};
  if (facts.in_container) {
    remedy.emplace_back("# This is a container. If its host has a card, start it with --gpus all.");
  }
  return {"no_card", "There is no NVIDIA, AMD or Intel GPU on the PCI bus.", remedy};
}

Finding container_without_gpus() {
  return {"container", "This container was started without its GPUs.", pass_gpus_to_container()};
}

// Says whether another driver holds a card.
bool check_card_drivers(const SystemFacts& facts, bool cuda_works, Findings& findings) {
  const size_t before = findings.size();
  for (const PciCard& card : facts.cards) {
    if (card.is_nvidia() && card.driver == "nouveau") {
      findings.push_back(
          {"nouveau",
           fmt::format("The nouveau driver holds the card at {}, and cannot run CUDA.",
                       card.address),
           ban_nouveau(facts)});
    } else if (card.is_nvidia() && card.driver == "vfio-pci") {
      findings.push_back(
          {"vfio",
           fmt::format("The card at {} is set aside for virtual machines (vfio-pci).",
                       card.address),
           {"# To use it here, take its id out of these and reboot:",
            "grep -r vfio /etc/modprobe.d /etc/default/grub"},
           !cuda_works});
    }
  }
  return findings.size() > before;
}

void explain_missing_module(const SystemFacts& facts, bool card_is_taken, Findings& findings) {
  const std::string start = "NVIDIA's kernel module is not loaded";
  const size_t before = findings.size();
  if (!facts.module_is_built && !facts.module_source_is_installed) {
    findings.push_back(
        {"no_driver", start + ", because no driver is installed.", install_driver(facts)});
  }
  if (!facts.module_is_built && facts.module_source_is_installed) {
    if (!facts.has_kernel_headers) {
      findings.push_back(
          {"no_kernel_headers",
           fmt::format("{}. It could not be built, because the kernel headers for {} are missing.",
                       start, facts.kernel),
           install_kernel_headers(facts)});
    }
    if (facts.kernel_gcc != 0 && facts.installed_gcc != facts.kernel_gcc) {
      const std::string ours = facts.installed_gcc == 0
                                   ? "there is no gcc"
                                   : fmt::format("gcc is {}", facts.installed_gcc);
      findings.push_back(
          {"compiler_mismatch",
           fmt::format("{}. It must be built with the kernel's compiler, gcc {}, but {}.", start,
                       facts.kernel_gcc, ours),
           install_kernels_compiler(facts)});
    }
  }
  if (facts.module_is_built && card_is_taken) return;
  if (facts.module_is_built && facts.secure_boot) {
    findings.push_back(
        {"secure_boot",
         start + ". Secure Boot is on, and refuses a module whose key is not enrolled.",
         enrol_signing_key(facts)});
  }
  if (findings.size() == before) {
    findings.push_back({"no_module",
                        fmt::format("{}. It is {} for the kernel {}.", start,
                                    facts.module_is_built ? "built" : "not built", facts.kernel),
                        rebuild_module(facts)});
  }
}

bool versions_differ(const SystemFacts& facts, const DriverInfo& driver) {
  const auto& libraries = facts.library_versions;
  return driver.cuda_status == kCudaDriverMismatch || driver.nvml_status == kNvmlDriverMismatch ||
         (!libraries.empty() && std::ranges::count(libraries, facts.loaded_module_version) == 0);
}

void explain_loaded_module(const SystemFacts& facts, const DriverInfo& driver, Findings& findings) {
  if (versions_differ(facts, driver)) {
    findings.push_back(
        {"version_mismatch",
         fmt::format("The driver's kernel module is version {}, but its library is {}, as happens "
                     "after an upgrade.",
                     facts.loaded_module_version,
                     facts.library_versions.empty() ? "another" : facts.library_versions.back()),
         {"sudo reboot", "# If they still differ then:", "sudo dkms autoinstall && sudo reboot"}});
  } else if (facts.library_versions.empty() && driver.cuda_version == 0) {
    findings.push_back(
        {"no_library",
         "The driver's kernel module is loaded, but its CUDA library, libcuda.so.1, is missing.",
         install_driver(facts)});
  }
  // A container has files only for the cards that it was given.
  const bool lacks_card_files = !facts.minors_without_file.empty() && !facts.in_container;
  if (const auto& file = facts.forbidden_file) {
    findings.push_back(
        {"no_permission",
         fmt::format("This user has no permission to read and write {}.", file->path),
         file->group.empty()
             ? Remedy{"sudo chmod a+rw /dev/nvidiactl /dev/nvidia-uvm /dev/nvidia[0-9]*",
                      "# If a reboot undoes that, remove the option that this finds:",
                      "grep -r NVreg_DeviceFile /etc/modprobe.d"}
             : join_group(file->group)});
  } else if ((!facts.has_device_files || lacks_card_files) && findings.empty()) {
    findings.push_back(
        {"no_device_files",
         "Of /dev/nvidiactl, /dev/nvidia-uvm and each card's /dev/nvidiaN, some are missing.",
         make_device_files(facts)});
  }
}

Findings explain_wsl(const SystemFacts& facts, const DriverInfo& driver) {
  if (facts.in_container && (!facts.wsl->has_gpu_device || driver.cuda_version == 0)) {
    return {container_without_gpus()};
  }
  if (!facts.wsl->has_gpu_device) {
    return {{"wsl_no_gpu",
             "This is WSL, and it has no /dev/dxg. Only WSL 2 can reach a GPU.",
             {"# In Windows:", "wsl.exe --update", "wsl.exe --set-version DISTRIBUTION 2"}}};
  }
  if (facts.in_container) return {};
  if (!facts.wsl->has_cuda_library) {
    return {{"no_driver", "This is WSL, and Windows has no NVIDIA driver.", install_driver(facts)}};
  }
  if (!facts.library_versions.empty()) {
    return {{"wsl_linux_driver",
             "This is WSL, where the library of a Linux driver hides that of Windows.",
             remove_linux_driver(facts)}};
  }
  if (driver.cuda_version != 0) return {};
  return {{"no_library",
           "This is WSL, and the loader does not look in /usr/lib/wsl/lib for libcuda.so.1.",
           {"echo /usr/lib/wsl/lib | sudo tee /etc/ld.so.conf.d/wsl.conf && sudo ldconfig"}}};
}

// From the bus upwards, since each layer needs the one below.
Findings explain_no_cuda(const SystemFacts& facts, const Hardware& hardware) {
  const DriverInfo& driver = hardware.driver;
  const bool module_loaded = !facts.loaded_module_version.empty();
  if (!driver.gpus.empty() && hardware.variable_may_hide_gpus()) return {};
  if (facts.wsl) return explain_wsl(facts, driver);
  if (std::ranges::none_of(facts.cards, &PciCard::is_nvidia) && !module_loaded &&
      driver.gpus.empty()) {
    return {no_card(facts)};
  }
  if (facts.in_container && (!facts.has_device_files || driver.cuda_version == 0)) {
    return {container_without_gpus()};
  }
  Findings findings;
  if (module_loaded) explain_loaded_module(facts, driver, findings);
  const bool card_is_taken = check_card_drivers(facts, false, findings);
  if (!module_loaded) explain_missing_module(facts, card_is_taken, findings);
  return findings;
}

void check_visibility(const Hardware& hardware, bool cuda_works, Findings& findings) {
  if (!hardware.variable_may_hide_gpus()) return;
  const auto& gpus = hardware.driver.gpus;
  const auto hidden = std::ranges::count(gpus, false, &GpuInfo::visible_to_cuda);
  // With no card in sight, it is to blame only if nothing else is.
  if (hidden == 0 && (cuda_works || !findings.empty())) return;
  findings.push_back(
      {"hidden_cards",
       fmt::format(
           "CUDA_VISIBLE_DEVICES=\"{}\" hides {}.", *hardware.cuda_visible_devices,
           cuda_works ? fmt::format("{} of the {} cards", hidden, gpus.size()) : "every card"),
       {"unset CUDA_VISIBLE_DEVICES  # And take it out of your profile or service"}});
}

// The workers that the cards would get. With no card in sight, that which a new card would get.
std::vector<WorkerBuild> needed_workers(const Hardware& hardware) {
  std::vector<GpuInfo> gpus = hardware.driver.gpus;
  if (gpus.empty()) gpus.emplace_back().architecture = std::numeric_limits<int>::max();
  std::vector<WorkerBuild> workers;
  for (const GpuInfo& gpu : gpus) {
    WorkerBuild worker = hardware.worker_for(gpu);
    if (std::ranges::count(workers, worker.program, &WorkerBuild::program) == 0) {
      workers.push_back(std::move(worker));
    }
  }
  return workers;
}

void check_worker(const SystemFacts& facts, const WorkerBuild& worker, Findings& findings) {
  if (!worker.installed()) {
    findings.push_back({"no_worker",
                        "This build has no CUDA worker: gpuclient-cuda is not beside gpuclient.",
                        build_cuda_worker()});
  } else if (const std::string cufft = first_match(worker.error, "libcufft\\.so\\.([0-9]+)");
             !cufft.empty()) {
    // CUDA 13 has cuFFT 12, and CUDA 12 has cuFFT 11.
    findings.push_back({"no_cufft", fmt::format("cuFFT (libcufft.so.{}) was not found.", cufft),
                        install_cufft(facts, leading_number(cufft) + 1)});
  } else if (!worker.error.empty()) {
    findings.push_back(
        {"worker_fails",
         "The CUDA worker does not start: " + worker.error,
         {fmt::format("ldd '{}'  # Shows what is missing", worker.program.string())}});
  }
}

void check_driver_age(const SystemFacts& facts, const DriverInfo& driver, const WorkerBuild& worker,
                      Findings& findings) {
  const auto is_supported = [&](const GpuInfo& gpu) { return worker.supports(gpu); };
  const bool new_driver_helps =
      driver.gpus.empty() || std::ranges::any_of(driver.gpus, is_supported);
  if (!worker.needs_newer_than(driver) || !new_driver_helps) return;
  findings.push_back(
      {"driver_too_old",
       fmt::format("The driver {} is too old: it runs CUDA up to {}, and this build needs CUDA "
                   "{}, which takes driver {}.",
                   driver.version.empty() ? facts.loaded_module_version : driver.version,
                   cuda_version_text(driver.cuda_version), cuda_version_text(worker.cuda_runtime),
                   oldest_driver_for(worker.cuda_runtime)),
       install_driver(facts)});
}

void check_card_ages(const SystemFacts& facts, const Hardware& hardware, Findings& findings) {
  const DriverInfo& driver = hardware.driver;
  for (const GpuInfo& gpu : driver.gpus) {
    const WorkerBuild worker = hardware.worker_for(gpu);
    if (gpu.architecture == 0 || worker.supports(gpu)) continue;
    const int oldest = std::ranges::min(worker.architectures);
    Remedy remedy = build_cuda_worker();
    if (gpu.architecture < 75 && worker.cuda_runtime >= 13000) remedy = use_cuda_12_build();
    if (gpu.architecture < kOldestCuda12Architecture)
      remedy = {"# No CUDA build can use it. Without NVIDIA's OpenCL driver, use the CPU:",
                "gpuclient --device cpu"};
    findings.push_back({"card_too_old",
                        fmt::format("The {} is too old for this build: its compute capability is "
                                    "{}, and the build needs {}.{}.",
                                    gpu.name, gpu.compute_capability(), oldest / 10, oldest % 10),
                        remedy});
  }
  // Before its owner installs a driver in vain.
  if (!driver.gpus.empty() || hardware.workers.empty()) return;
  for (const PciCard& card : facts.cards) {
    if (!card.is_before_turing() || hardware.workers.back().cuda_runtime < 13000) continue;
    findings.push_back(
        {"card_too_old",
         fmt::format(
             "The card at {} is too old for this build, which needs a GTX 16, an RTX 20 or newer.",
             card.address),
         use_cuda_12_build()});
  }
}

void check_compute_modes(const DriverInfo& driver, Findings& findings) {
  for (const GpuInfo& gpu : driver.gpus) {
    if (!gpu.prohibits_computing()) continue;
    findings.push_back({"compute_prohibited",
                        fmt::format("The {} is set to refuse all computing.", gpu.name),
                        {fmt::format("sudo nvidia-smi -i {} -c DEFAULT", gpu.uuid)}});
  }
}

Findings diagnose_cuda(const Hardware& hardware, const SystemFacts& facts) {
  const bool cuda_works = std::ranges::any_of(hardware.driver.gpus, &GpuInfo::visible_to_cuda);
  Findings findings;
  if (cuda_works) {
    check_card_drivers(facts, true, findings);
  } else {
    findings = explain_no_cuda(facts, hardware);
  }
  if (findings.empty() || findings.front().id != "no_card") {
    check_visibility(hardware, cuda_works, findings);
    if (!cuda_works && findings.empty()) {
      findings.push_back(
          {"cuda_fails", "The driver is installed, but " + hardware.driver.error + ".",
           facts.wsl ? install_driver(facts)
                     : Remedy{"sudo dmesg | grep -i -e nvrm -e xid  # Often names the cause",
                              "sudo reboot"}});
    }
    for (const WorkerBuild& worker : needed_workers(hardware)) {
      check_worker(facts, worker, findings);
      check_driver_age(facts, hardware.driver, worker, findings);
    }
    check_card_ages(facts, hardware, findings);
    check_compute_modes(hardware.driver, findings);
  }
  return findings;
}

// Whether OpenCL serves some of NVIDIA's cards, and CUDA all the others.
bool opencl_makes_up_for_cuda(const Hardware& hardware) {
  const auto rescued =
      std::ranges::count(hardware.gpus_left_to_opencl(), "NVIDIA", &OpenClDevice::vendor);
  return rescued > 0 &&
         rescued >= std::ranges::count_if(hardware.driver.gpus, [&](const GpuInfo& gpu) {
           return !hardware.why_unusable(gpu).empty();
         });
}

}  // namespace

std::vector<Finding> diagnose(const Hardware& hardware, const System& system, bool wants_opencl) {
  const SystemFacts facts = read_system_facts(system);
  const Findings of_opencl = diagnose_opencl(hardware, system, facts, wants_opencl);
  const bool has_nvidia = !hardware.driver.gpus.empty() || !facts.loaded_module_version.empty() ||
                          std::ranges::any_of(facts.cards, &PciCard::is_nvidia);
  const bool has_other = !of_opencl.empty() || !hardware.gpus_left_to_opencl().empty();
  Findings findings;
  if (has_nvidia || !(has_other || wants_opencl)) findings = diagnose_cuda(hardware, facts);
  if (!findings.empty() && opencl_makes_up_for_cuda(hardware)) {
    for (Finding& finding : findings) finding.needs_mending = false;
    findings.push_back({"opencl_instead_of_cuda",
                        "OpenCL serves the NVIDIA cards that CUDA cannot. CUDA may be faster.",
                        {},
                        false});
  }
  findings.insert(findings.end(), of_opencl.begin(), of_opencl.end());
  return findings;
}

}  // namespace chirpgrid
