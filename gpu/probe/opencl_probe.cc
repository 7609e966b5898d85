#include "gpu/probe/opencl_probe.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <future>

#include "common/files.h"
#include "common/text.h"
#include "gpu/probe/drm_cards.h"
#include "gpu/probe/probe_children.h"

namespace chirpgrid {
namespace {

std::string variable_or_empty(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<OpenClDriver> installed_drivers(const std::filesystem::path& root) {
  std::filesystem::path folder = variable_or_empty("OCL_ICD_VENDORS");
  if (folder.empty()) folder = variable_or_empty("OPENCL_VENDOR_PATH");
  if (folder.empty()) folder = root / "etc/OpenCL/vendors";
  std::vector<OpenClDriver> drivers;
  for (const auto& file : folder_entries(folder)) {
    if (file.extension() == ".icd") drivers.push_back({file, trimmed(system_file(file))});
  }
  // The loader may know of drivers that have no such file.
  if (drivers.empty() || !variable_or_empty("OCL_ICD_FILENAMES").empty()) return {OpenClDriver{}};
  return drivers;
}

// ocl-icd's loader obeys the first variable, and Khronos's the second.
std::vector<std::string> variables_to_load_only(const OpenClDriver& driver) {
  if (driver.icd_file.empty()) return {};
  return {"OCL_ICD_VENDORS=" + driver.icd_file.string(), "OCL_ICD_FILENAMES=" + driver.library};
}

OpenClListing list_driver(OpenClDriver& driver, const ProbePrograms& programs,
                          const std::stop_token& stop) {
  const std::string name = driver.library.empty() ? "an OpenCL driver" : driver.library;
  const ProbeQuestion question{name,
                               {"--opencl", programs.system_root.string(), driver.library},
                               variables_to_load_only(driver)};
  OpenClListing listing = ask_probe(question, decode_opencl_listing, programs, stop, driver.error)
                              .value_or(OpenClListing{.has_loader = true});
  driver.load_error = listing.load_error;
  for (OpenClDevice& device : listing.devices) device.variables = question.variables;
  return listing;
}

// A maker's own driver is the better tuned.
bool is_from_its_maker(const OpenClDevice& device) {
  return first_match(device.platform, "(rusticl|Clover|Portable|clvk)").empty();
}

bool may_be_one_card(const OpenClDevice& a, const OpenClDevice& b) {
  if (a.platform == b.platform || a.vendor != b.vendor) return false;
  return a.pci_address.empty() || b.pci_address.empty() || a.pci_address == b.pci_address;
}

}  // namespace

OpenClInfo probe_opencl(const ProbePrograms& programs, const std::stop_token& stop) {
  OpenClInfo info;
  info.listed = true;
  info.rusticl_enable = variable_or_empty("RUSTICL_ENABLE");
  info.drivers = installed_drivers(programs.system_root);
  std::vector<std::future<OpenClListing>> listings;
  listings.reserve(info.drivers.size());
  for (OpenClDriver& driver : info.drivers) {
    listings.push_back(
        std::async(std::launch::async, [&] { return list_driver(driver, programs, stop); }));
  }
  if (path_exists(programs.opencl_worker)) {
    info.worker = probe_worker(programs.opencl_worker, programs, stop);
  }
  for (auto& pending : listings) {
    OpenClListing listing = pending.get();
    info.has_loader = info.has_loader || listing.has_loader;
    for (OpenClDevice& device : listing.devices) {
      // Two files may name one driver.
      if (std::ranges::count(info.devices, device.id, &OpenClDevice::id) > 0) continue;
      info.devices.push_back(std::move(device));
    }
  }
  std::ranges::stable_sort(info.devices, {}, [](const OpenClDevice& device) {
    return std::tuple(!device.is_gpu, device.integrated, !is_from_its_maker(device));
  });
  return info;
}

bool may_have_other_cards(const std::filesystem::path& root) {
  const auto is_other_card = [&](const PciCard& card) {
    return !card.integrated && card.driver != "nvidia" && !card.render_node.empty() &&
           path_exists(root / "dev/dri" / card.render_node);
  };
  // WSL hides the cards behind one file, and these variables can bring in any driver.
  return path_exists(root / "dev/dxg") || !variable_or_empty("OCL_ICD_VENDORS").empty() ||
         !variable_or_empty("OCL_ICD_FILENAMES").empty() ||
         std::ranges::any_of(read_pci_cards(root), is_other_card);
}

std::string OpenClInfo::why_no_device() const {
  if (!has_loader) return "no OpenCL loader is installed (libOpenCL.so.1 was not found)";
  for (const OpenClDriver& driver : drivers) {
    if (!driver.error.empty()) return driver.error;
  }
  return devices.empty() ? "no OpenCL driver shows a device" : "";
}

std::string OpenClInfo::why_unusable(const OpenClDevice& device) const {
  if (!device.compiles_our_kernels()) {
    return fmt::format("its driver, {}, does not compile OpenCL C 1.2", device.platform);
  }
  if (!worker.installed()) return "this build has no OpenCL worker (gpuclient-opencl)";
  return worker.error.empty() ? "" : "the OpenCL worker does not start: " + worker.error;
}

const GpuInfo* Hardware::cuda_twin_of(const OpenClDevice& device) const {
  const auto& gpus = driver.gpus;
  auto twin = std::ranges::find_if(
      gpus, [&](const GpuInfo& gpu) { return bare_uuid(gpu.uuid) == device.uuid; });
  if (twin == gpus.end() && !device.pci_address.empty()) {
    twin = std::ranges::find(gpus, device.pci_address, &GpuInfo::pci_address);
  }
  // It must be one of them, and any will do to keep it from being taken twice.
  if (twin == gpus.end() && device.is_gpu && device.vendor == "NVIDIA" &&
      device.pci_address.empty()) {
    twin = gpus.begin();
  }
  return twin == gpus.end() ? nullptr : &*twin;
}

std::vector<OpenClDevice> Hardware::gpus_left_to_opencl() const {
  const auto is_cudas_or_withheld = [&](const GpuInfo* gpu) {
    return gpu != nullptr && (why_unusable(*gpu).empty() || gpu->prohibits_computing() ||
                              (!gpu->visible_to_cuda && variable_may_hide_gpus()));
  };
  std::vector<OpenClDevice> taken;
  for (const OpenClDevice& device : opencl.devices) {
    if (!device.is_gpu || !opencl.why_unusable(device).empty()) continue;
    if (is_cudas_or_withheld(cuda_twin_of(device))) continue;
    const auto is_this = [&](const OpenClDevice& other) { return may_be_one_card(device, other); };
    if (std::ranges::none_of(taken, is_this)) taken.push_back(device);
  }
  return taken;
}

bool Hardware::is_left_to_opencl(const OpenClDevice& device) const {
  return std::ranges::count(gpus_left_to_opencl(), device.id, &OpenClDevice::id) > 0;
}

}  // namespace chirpgrid
