// Why a machine's GPUs do not work, and the commands that mend it. It only reads.

#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "gpu/probe/drm_cards.h"
#include "gpu/probe/hardware.h"

namespace chirpgrid {

struct Finding {
  std::string id;  // For scripts.
  std::string cause;
  std::vector<std::string> remedy;  // Lines for a shell. Advice is in comments.
  bool needs_mending = true;        // Otherwise it is only worth knowing.
};

// The system to examine, and who would be running gpuclient on it.
struct System {
  std::filesystem::path root;
  uid_t user = 0;
  std::vector<gid_t> groups;
};

System this_system();

// With `wants_opencl`, an OpenCL device of any kind will do, and the lack of one is a fault.
std::vector<Finding> diagnose(const Hardware& hardware, const System& system,
                              bool wants_opencl = false);

// What the files of a Linux system say about its graphics cards and NVIDIA's driver.

enum class Distribution { kDebian, kUbuntu, kRhel, kOther };

struct ForbiddenFile {
  std::string path;
  std::string group;  // Empty unless joining it would be enough.
};

// The Windows Subsystem for Linux. The card's driver is Windows's, and Linux reaches it through
// /dev/dxg and a library that Windows supplies.
struct WslFacts {
  bool has_gpu_device = false;
  bool has_cuda_library = false;
};

struct SystemFacts {
  Distribution distribution = Distribution::kOther;
  std::string release;  // "12", "2404" or "9", as NVIDIA's repositories write it.
  bool in_container = false;
  std::optional<WslFacts> wsl;
  std::vector<PciCard> cards;

  std::string kernel;
  std::string loaded_module_version;  // Empty if NVIDIA's module is not loaded.
  bool module_is_built = false;       // For the running kernel.
  bool module_source_is_installed = false;
  bool has_kernel_headers = false;
  int kernel_gcc = 0;  // Major versions; 0 if unknown, and for the second also if there is none.
  int installed_gcc = 0;
  bool secure_boot = false;

  std::vector<std::string> library_versions;  // Of libcuda.
  bool has_device_files = false;              // Those that all cards share.
  std::vector<int> card_minors;  // The N of each card's /dev/nvidiaN, if the module is loaded.
  std::vector<int> minors_without_file;
  std::optional<ForbiddenFile> forbidden_file;
};

SystemFacts read_system_facts(const System& system);

// Nothing if the file, such as "dev/kfd", is missing or the user may read and write it.
std::optional<ForbiddenFile> forbidden_to_user(const System& system, const std::string& file);

// What keeps OpenCL from the cards that CUDA does not serve.
std::vector<Finding> diagnose_opencl(const Hardware& hardware, const System& system,
                                     const SystemFacts& facts, bool wants_opencl);

// The commands that mend each fault, for the system's own distribution, or for all three families
// if it is none of them.

using Remedy = std::vector<std::string>;

Remedy install_driver(const SystemFacts& facts);
Remedy ban_nouveau(const SystemFacts& facts);
Remedy install_kernel_headers(const SystemFacts& facts);
Remedy install_kernels_compiler(const SystemFacts& facts);
Remedy rebuild_module(const SystemFacts& facts);
Remedy make_device_files(const SystemFacts& facts);
Remedy remove_linux_driver(const SystemFacts& facts);
Remedy enrol_signing_key(const SystemFacts& facts);
Remedy pass_gpus_to_container();
Remedy install_cufft(const SystemFacts& facts, int cuda_major);
Remedy build_cuda_worker();
Remedy use_cuda_12_build();
Remedy join_group(const std::string& group);
Remedy install_gpu_firmware(const SystemFacts& facts, const PciCard& card);
Remedy install_opencl_loader(const SystemFacts& facts);
// For a card of this vendor, or for the processor if `vendor` is empty.
Remedy install_opencl_driver(const SystemFacts& facts, const std::string& vendor);
Remedy enable_rusticl(const std::string& vendor);
Remedy pass_render_nodes_to_container();

// Mesa's driver for the GPUs of "AMD" or "Intel", as RUSTICL_ENABLE names it.
inline const char* mesa_driver_of(const std::string& vendor) {
  return vendor == "AMD" ? "radeonsi" : "iris";
}

}  // namespace chirpgrid
