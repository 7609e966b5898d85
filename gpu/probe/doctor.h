// Why CUDA does not work on a machine, and the commands that mend it. It only reads.

#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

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

std::vector<Finding> diagnose(const Hardware& hardware, const System& system);

// What the files of a Linux system say about its graphics cards and NVIDIA's driver.

enum class Distribution { kDebian, kUbuntu, kRhel, kOther };

struct PciCard {
  enum class Vendor { kNvidia, kAmd, kIntel };

  std::string address;
  Vendor vendor = Vendor::kNvidia;
  unsigned device_id = 0;
  std::string driver;  // The kernel's, if one holds the card.

  [[nodiscard]] bool is_before_turing() const {
    return vendor == Vendor::kNvidia && device_id < 0x1e00;
  }
};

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

}  // namespace chirpgrid
