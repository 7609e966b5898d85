#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/files.h"
#include "common/text.h"
#include "gpu/probe/doctor.h"

namespace chirpgrid {
namespace {

namespace fs = std::filesystem;

void read_distribution(const fs::path& root, SystemFacts& facts) {
  const std::string text = system_file(root / "etc/os-release");
  const std::string family = first_match(text, "^ID=(.*)") + first_match(text, "^ID_LIKE=(.*)");
  const auto is = [&](const char* name) { return family.find(name) != std::string::npos; };
  facts.release = first_match(text, "^VERSION_ID=\"?([0-9]+)");
  if (is("ubuntu")) {
    facts.distribution = Distribution::kUbuntu;
    facts.release = first_match(text, "^VERSION_ID=\"?([0-9]{2}\\.[0-9]{2})\"?$");
    std::erase(facts.release, '.');
  } else if (is("debian")) {
    facts.distribution = Distribution::kDebian;
    if (!family.starts_with("debian")) facts.release.clear();  // A derivative counts its own way.
  } else if (is("rhel") || is("centos")) {
    facts.distribution = Distribution::kRhel;
  }
}

// Debian's /usr/bin/gcc is a link to gcc-12. RHEL's is a file, with its libraries in a folder "11".
int read_installed_gcc(const fs::path& root) {
  const int linked = leading_number(first_match(link_name(root / "usr/bin/gcc"), "gcc-([0-9]+)$"));
  if (linked != 0 || !path_exists(root / "usr/bin/gcc")) return linked;
  int newest = 0;
  for (const fs::path& target : folder_entries(root / "usr/lib/gcc")) {
    for (const fs::path& version : folder_entries(target)) {
      newest = std::max(newest, leading_number(version.filename().string()));
    }
  }
  return newest;
}

void read_kernel(const fs::path& root, SystemFacts& facts) {
  const std::string banner = system_file(root / "proc/version");
  facts.kernel = first_match(banner, "^Linux version ([^ ]+)");
  facts.kernel_gcc = leading_number(first_match(banner, "gcc[^(]*\\([^)]*\\) ([0-9]+)\\."));
  facts.installed_gcc = read_installed_gcc(root);
  facts.loaded_module_version = first_match(system_file(root / "proc/driver/nvidia/version"),
                                            "^NVRM version:.* ([0-9]{3}\\.[0-9.]+) ");
  const fs::path modules = root / "lib/modules" / facts.kernel;
  // Debian calls it nvidia-current. The kernel's own nvidiafb and the like are not it.
  facts.module_is_built =
      !first_match(system_file(modules / "modules.dep"),
                   "/(nvidia(-current|-open|-current-open|-tesla[-0-9]*)?\\.ko)[.a-z]*:")
           .empty();
  facts.module_source_is_installed = !folder_entries(root / "usr/src", "nvidia").empty();
  facts.has_kernel_headers = path_exists(modules / "build/Makefile");
  // Four bytes of attributes, then the value.
  const std::string secure_boot = system_file(
      root / "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c");
  facts.secure_boot = secure_boot.size() == 5 && secure_boot.back() == 1;
}

std::vector<std::string> read_library_versions(const fs::path& root) {
  std::vector<std::string> versions;
  for (const char* folder : {"usr/lib64", "usr/lib/x86_64-linux-gnu", "usr/lib/aarch64-linux-gnu",
                             "usr/lib/x86_64-linux-gnu/nvidia/current"}) {
    for (const fs::path& library : folder_entries(root / folder, "libcuda.so.")) {
      const std::string version = first_match(library.filename(), "\\.so\\.([0-9]{3}\\.[0-9.]+)$");
      if (!version.empty()) versions.push_back(version);
    }
  }
  return versions;
}

void read_device_files(const fs::path& root, SystemFacts& facts) {
  facts.has_device_files =
      path_exists(root / "dev/nvidiactl") && path_exists(root / "dev/nvidia-uvm");
  for (const fs::path& card : folder_entries(root / "proc/driver/nvidia/gpus")) {
    const std::string minor =
        first_match(system_file(card / "information"), "^Device Minor:[ \t]*([0-9]+)");
    if (minor.empty()) continue;
    facts.card_minors.push_back(leading_number(minor));
    if (!path_exists(root / ("dev/nvidia" + minor))) {
      facts.minors_without_file.push_back(leading_number(minor));
    }
  }
}

std::optional<ForbiddenFile> find_forbidden_file(const System& system) {
  for (const fs::path& file : folder_entries(system.root / "dev", "nvidia")) {
    const std::string name = first_match(file.filename(), "^(nvidia(ctl|-uvm|[0-9]+))$");
    if (name.empty()) continue;
    if (auto forbidden = forbidden_to_user(system, "dev/" + name)) return forbidden;
  }
  return std::nullopt;
}

}  // namespace

std::optional<ForbiddenFile> forbidden_to_user(const System& system, const std::string& file) {
  const fs::path path = system.root / file;
  struct stat status {};
  if (system.user == 0 || stat(path.c_str(), &status) != 0) return std::nullopt;
  const auto opens_to = [&](int shift) { return ((status.st_mode >> shift) & 6U) == 6U; };
  const bool in_group = std::ranges::count(system.groups, status.st_gid) > 0;
  if (opens_to(status.st_uid == system.user ? 6 : in_group ? 3 : 0)) return std::nullopt;
  // A desktop lets whoever sits at it use the render nodes, through an access control list.
  if (system.user == geteuid() && access(path.c_str(), R_OK | W_OK) == 0) return std::nullopt;
  const std::string pattern = "^([^:]+):[^:]*:" + std::to_string(status.st_gid) + ":";
  const std::string group = first_match(system_file(system.root / "etc/group"), pattern.c_str());
  return ForbiddenFile{"/" + file, opens_to(3) && group != "root" ? group : ""};
}

System this_system() {
  System system{.root = "/", .user = geteuid(), .groups = {}};
  system.groups.resize(std::max(getgroups(0, nullptr), 0));
  system.groups.resize(
      std::max(getgroups(static_cast<int>(system.groups.size()), system.groups.data()), 0));
  system.groups.push_back(getegid());
  return system;
}

SystemFacts read_system_facts(const System& system) {
  const fs::path& root = system.root;
  SystemFacts facts;
  read_distribution(root, facts);
  facts.in_container =
      std::ranges::any_of(std::array{".dockerenv", "run/.containerenv", "run/systemd/container",
                                     ".singularity.d", "run/secrets/kubernetes.io"},
                          [&](const char* mark) { return path_exists(root / mark); });
  facts.cards = read_pci_cards(root);
  read_kernel(root, facts);
  facts.library_versions = read_library_versions(root);
  if (!first_match(facts.kernel, "([Mm]icrosoft|WSL2)").empty() || path_exists(root / "dev/dxg")) {
    facts.wsl = {path_exists(root / "dev/dxg"), path_exists(root / "usr/lib/wsl/lib/libcuda.so.1")};
    // WSL calls itself a container to systemd.
    if (system_file(root / "run/systemd/container") == "wsl") facts.in_container = false;
  }
  read_device_files(root, facts);
  facts.forbidden_file = find_forbidden_file(system);
  return facts;
}

}  // namespace chirpgrid
