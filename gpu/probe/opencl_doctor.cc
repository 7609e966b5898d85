// OpenCL reaches a card through these layers, and each needs those before it: the kernel's driver,
// its render node in /dev/dri, the loader, the vendor's OpenCL driver, and our worker.

#include <fmt/core.h>

#include <algorithm>

#include "common/files.h"
#include "common/text.h"
#include "gpu/probe/doctor.h"

namespace chirpgrid {
namespace {

constexpr const char* kRocmLibrary = "(amdocl)";
constexpr const char* kRusticlLibrary = "(Rusticl)";
constexpr const char* kIntelLibrary = "(igdrcl)";

bool has_driver(const OpenClInfo& opencl, const char* library_pattern) {
  return std::ranges::any_of(opencl.drivers, [&](const OpenClDriver& driver) {
    return driver.load_error.empty() && !first_match(driver.library, library_pattern).empty();
  });
}

bool may_be_at(const OpenClDevice& device, const PciCard& card) {
  if (!device.is_gpu) return false;
  return device.pci_address.empty() ? device.vendor == card.vendor
                                    : device.pci_address == card.address;
}

std::string card_text(const PciCard& card) {
  return fmt::format("{} GPU at {}", card.vendor, card.address);
}

Finding no_loader(const SystemFacts& facts) {
  return {"no_opencl_loader", "The OpenCL loader, libOpenCL.so.1, is not installed.",
          install_opencl_loader(facts)};
}

std::optional<Finding> check_kernel_driver(const PciCard& card, const SystemFacts& facts) {
  if (card.driver == "vfio-pci" || card.driver == "radeon") {
    const char* cause = card.driver == "radeon"
                            ? "has the old radeon driver, and OpenCL needs amdgpu"
                            : "is set aside for virtual machines (vfio-pci)";
    return Finding{
        "other_gpu_module", fmt::format("The {} {}.", card_text(card), cause), {}, false};
  }
  if (!card.render_node.empty()) return std::nullopt;
  return Finding{
      "no_gpu_module",
      fmt::format("No kernel driver runs the {}, so it has no render node.", card_text(card)),
      install_gpu_firmware(facts, card)};
}

std::optional<Finding> check_device_file(const std::string& file, const PciCard& card,
                                         const System& system, const SystemFacts& facts) {
  if (!path_exists(system.root / file)) {
    return Finding{
        "no_render_node", fmt::format("The {} needs /{}, which is missing.", card_text(card), file),
        facts.in_container
            ? pass_render_nodes_to_container()
            : Remedy{"sudo udevadm trigger", "# If that does not make it, the reason may be here:",
                     "sudo dmesg | grep -i -e drm -e kfd"}};
  }
  const std::optional<ForbiddenFile> forbidden = forbidden_to_user(system, file);
  if (!forbidden) return std::nullopt;
  Remedy remedy = join_group(forbidden->group.empty() ? "render" : forbidden->group);
  if (forbidden->group.empty()) {
    remedy.insert(remedy.begin(),
                  fmt::format("sudo chgrp render /{0} && sudo chmod g+rw /{0}", file));
  }
  return Finding{
      "no_render_permission",
      fmt::format("This user has no permission to read and write /{}, which the {} needs.", file,
                  card_text(card)),
      facts.in_container ? pass_render_nodes_to_container() : remedy};
}

Finding explain_unlisted_card(const PciCard& card, const OpenClInfo& opencl,
                              const SystemFacts& facts) {
  const bool has_makers = has_driver(opencl, card.vendor == "AMD" ? kRocmLibrary : kIntelLibrary);
  const bool has_rusticl = has_driver(opencl, kRusticlLibrary);
  if (has_rusticl && opencl.rusticl_enable.find(mesa_driver_of(card.vendor)) == std::string::npos) {
    return {"rusticl_not_enabled",
            fmt::format(
                "Mesa's rusticl is installed, but shows the {} only if RUSTICL_ENABLE names {}.",
                card_text(card), mesa_driver_of(card.vendor)),
            enable_rusticl(card.vendor)};
  }
  if (has_makers || has_rusticl) {
    return {
        "opencl_driver_lacks_card",
        fmt::format("No installed OpenCL driver shows the {}. It may need a newer one, or another.",
                    card_text(card)),
        install_opencl_driver(facts, card.vendor)};
  }
  return {"no_opencl_driver",
          fmt::format("The {} has no driver for OpenCL 1.2 or later.", card_text(card)),
          install_opencl_driver(facts, card.vendor)};
}

std::vector<Finding> explain_card(const PciCard& card, const OpenClInfo& opencl,
                                  const System& system, const SystemFacts& facts) {
  if (auto fault = check_kernel_driver(card, facts)) return {*fault};
  std::vector<Finding> findings;
  auto file_fault = check_device_file("dev/dri/" + card.render_node, card, system, facts);
  if (!file_fault && card.vendor == "AMD" && has_driver(opencl, kRocmLibrary)) {
    file_fault = check_device_file("dev/kfd", card, system, facts);
  }
  if (file_fault) findings.push_back(*file_fault);
  if (!opencl.has_loader) findings.push_back(no_loader(facts));
  Finding of_driver = explain_unlisted_card(card, opencl, facts);
  // A driver cannot show a card that it does not reach.
  if (findings.empty() || of_driver.id != "opencl_driver_lacks_card") {
    findings.push_back(std::move(of_driver));
  }
  return findings;
}

void check_other_makers_cards(const Hardware& hardware, const System& system,
                              const SystemFacts& facts, std::vector<Finding>& findings) {
  const OpenClInfo& opencl = hardware.opencl;
  const bool some_gpu_works =
      std::ranges::any_of(hardware.driver.gpus, &GpuInfo::visible_to_cuda) ||
      !hardware.gpus_left_to_opencl().empty();
  const bool has_nvidia = std::ranges::any_of(facts.cards, &PciCard::is_nvidia);
  for (const PciCard& card : facts.cards) {
    const auto shows_it = [&](const OpenClDevice& device) {
      return may_be_at(device, card) && device.compiles_our_kernels();
    };
    if (card.is_nvidia() || std::ranges::any_of(opencl.devices, shows_it)) continue;
    // Few would miss an integrated GPU beside a card, or one that was never meant to be used here.
    const bool is_spare = card.integrated || card.render_node.empty() || facts.in_container;
    for (Finding& finding : explain_card(card, opencl, system, facts)) {
      if (is_spare && (some_gpu_works || has_nvidia)) finding.needs_mending = false;
      const auto same = std::ranges::find(findings, finding.cause, &Finding::cause);
      if (same == findings.end()) {
        findings.push_back(std::move(finding));
      } else {
        same->needs_mending = same->needs_mending || finding.needs_mending;
      }
    }
  }
}

void offer_opencl_to_nvidia_cards(const Hardware& hardware, const SystemFacts& facts,
                                  std::vector<Finding>& findings) {
  const auto no_worker_suits = [&](const GpuInfo& gpu) {
    return gpu.visible_to_cuda && !gpu.prohibits_computing() && !hardware.why_unusable(gpu).empty();
  };
  // NVIDIA has no OpenCL for WSL, and its Linux driver would break CUDA there.
  if (facts.wsl || std::ranges::none_of(hardware.driver.gpus, no_worker_suits) ||
      std::ranges::count(hardware.opencl.devices, "NVIDIA", &OpenClDevice::vendor) > 0) {
    return;
  }
  Remedy remedy = hardware.opencl.has_loader ? Remedy{} : install_opencl_loader(facts);
  std::ranges::copy(install_opencl_driver(facts, "NVIDIA"), std::back_inserter(remedy));
  findings.push_back({"no_nvidia_opencl",
                      "A card that CUDA cannot serve could work through NVIDIA's OpenCL driver.",
                      remedy, false});
}

void check_opencl_worker(const WorkerBuild& worker, std::vector<Finding>& findings) {
  if (!worker.installed()) {
    findings.push_back(
        {"no_opencl_worker",
         "This build has no OpenCL worker: gpuclient-opencl is not beside gpuclient.",
         {"# Install the package chirpgrid-client again, or build it:", "./run build"}});
  } else if (!worker.error.empty()) {
    findings.push_back(
        {"opencl_worker_fails",
         "The OpenCL worker does not start: " + worker.error,
         {fmt::format("ldd '{}'  # Shows what is missing", worker.program.string())}});
  }
}

}  // namespace

std::vector<Finding> diagnose_opencl(const Hardware& hardware, const System& system,
                                     const SystemFacts& facts, bool wants_opencl) {
  const OpenClInfo& opencl = hardware.opencl;
  std::vector<Finding> findings;
  if (!opencl.listed) return findings;
  for (const OpenClDriver& driver : opencl.drivers) {
    if (driver.error.empty()) continue;
    findings.push_back(
        {"opencl_driver_fails",
         fmt::format("While it listed its devices, {}.", driver.error),
         {"# Upgrade that driver, or remove it. This shows the fault without Chirpgrid:",
          driver.icd_file.empty()
              ? "clinfo"
              : fmt::format("OCL_ICD_VENDORS='{}' clinfo", driver.icd_file.string())}});
  }
  check_other_makers_cards(hardware, system, facts, findings);
  offer_opencl_to_nvidia_cards(hardware, facts, findings);
  if (wants_opencl && opencl.devices.empty() &&
      std::ranges::none_of(findings, &Finding::needs_mending)) {
    if (!opencl.has_loader) findings.push_back(no_loader(facts));
    findings.push_back(
        {"no_opencl_driver", "No OpenCL driver shows a device.",
         install_opencl_driver(facts, hardware.driver.gpus.empty() || facts.wsl ? "" : "NVIDIA")});
  }
  // A file that an uninstalled driver left behind matters only where a device is missing.
  const bool has_faults = std::ranges::any_of(findings, &Finding::needs_mending);
  for (const OpenClDriver& driver : opencl.drivers) {
    if (driver.load_error.empty() || !has_faults) continue;
    findings.push_back({"opencl_driver_not_loaded",
                        fmt::format("The driver that {} names does not load: {}.",
                                    driver.icd_file.string(), driver.load_error),
                        {"# Install that driver again, or remove the file."},
                        false});
  }
  const auto needs_worker = [&](const OpenClDevice& device) {
    return wants_opencl || (device.is_gpu && hardware.cuda_twin_of(device) == nullptr);
  };
  if (std::ranges::any_of(opencl.devices, needs_worker))
    check_opencl_worker(opencl.worker, findings);
  return findings;
}

}  // namespace chirpgrid
