#include <fmt/core.h>

#include <algorithm>

#include "common/text.h"
#include "gpu/probe/doctor.h"

namespace chirpgrid {
namespace {

constexpr const char* kNvidiaRepositories =
    "https://developer.download.nvidia.com/compute/cuda/repos";

constexpr const char* kEpelRelease = "https://dl.fedoraproject.org/pub/epel/epel-release-latest-";
#ifdef __aarch64__
constexpr const char* kRepositoryMachine = "sbsa";
#else
constexpr const char* kRepositoryMachine = "x86_64";
#endif

Remedy operator+(Remedy first, const Remedy& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Remedy for_distribution(const SystemFacts& facts, const Remedy& debian, const Remedy& ubuntu,
                        const Remedy& rhel) {
  switch (facts.distribution) {
    case Distribution::kDebian:
      return debian;
    case Distribution::kUbuntu:
      return ubuntu;
    case Distribution::kRhel:
      return rhel;
    default:
      return Remedy{"# On Debian:"} + debian + Remedy{"# On Ubuntu:"} + ubuntu +
             Remedy{"# On RHEL, Rocky or Alma:"} + rhel;
  }
}

std::string release_or(const SystemFacts& facts, Distribution distribution, const char* usual) {
  return facts.distribution == distribution && !facts.release.empty() ? facts.release : usual;
}

Remedy add_apt_repository(const std::string& name) {
  return {fmt::format("wget {}/{}/{}/cuda-keyring_1.1-1_all.deb", kNvidiaRepositories, name,
                      kRepositoryMachine),
          "sudo dpkg -i cuda-keyring_1.1-1_all.deb && sudo apt update"};
}

Remedy add_debian_repository(const SystemFacts& facts) {
  return add_apt_repository("debian" + release_or(facts, Distribution::kDebian, "12"));
}

Remedy add_ubuntu_repository(const SystemFacts& facts) {
  return add_apt_repository("ubuntu" + release_or(facts, Distribution::kUbuntu, "2404"));
}

Remedy add_rhel_repository(const SystemFacts& facts) {
  return {fmt::format("sudo dnf config-manager --add-repo {0}/rhel{1}/{2}/cuda-rhel{1}.repo",
                      kNvidiaRepositories, release_or(facts, Distribution::kRhel, "9"),
                      kRepositoryMachine)};
}

constexpr const char* kAptHeaders = "sudo apt install linux-headers-$(uname -r)";
constexpr const char* kDnfHeaders = "sudo dnf install kernel-devel-$(uname -r) kernel-headers";
constexpr const char* kBuildAndLoad = "sudo dkms autoinstall && sudo modprobe nvidia";

}  // namespace

// Debian's own driver is too old for CUDA 13, so it comes from NVIDIA's repository. A card before
// Turing needs the proprietary module, and 580 is the last series that drives it.
Remedy install_driver(const SystemFacts& facts) {
  if (facts.wsl) {
    return {"# Install NVIDIA's current driver in Windows, and none in Linux. Then:",
            "wsl.exe --shutdown  # This ends every program in WSL"};
  }
  const bool old_card = std::ranges::any_of(facts.cards, &PciCard::is_before_turing);
  const std::string release = release_or(facts, Distribution::kRhel, "9");
  Remedy rhel{kDnfHeaders, fmt::format("sudo dnf install {}{}.noarch.rpm", kEpelRelease, release)};
  if (leading_number(release) < 10) {
    rhel.push_back(
        fmt::format("sudo dnf module switch-to nvidia-driver:{}-dkms", old_card ? "580" : "open"));
  }
  rhel.emplace_back(old_card ? "sudo dnf install 'cuda-drivers-580*'"
                             : "sudo dnf install nvidia-open");
  const Remedy debian{
      kAptHeaders, old_card ? "sudo apt install cuda-drivers-580" : "sudo apt install nvidia-open"};
  const Remedy ubuntu{"sudo apt update", old_card ? "sudo apt install nvidia-driver-580"
                                                  : "sudo apt install nvidia-driver-580-open"};
  return for_distribution(facts, add_debian_repository(facts) + debian, ubuntu,
                          add_rhel_repository(facts) + rhel) +
         Remedy{"sudo reboot"};
}

Remedy ban_nouveau(const SystemFacts& facts) {
  const Remedy initramfs{"sudo update-initramfs -u"};
  return Remedy{"echo 'blacklist nouveau' | sudo tee /etc/modprobe.d/blacklist-nouveau.conf"} +
         for_distribution(facts, initramfs, initramfs, {"sudo dracut --force"}) +
         Remedy{"sudo reboot"};
}

Remedy install_kernel_headers(const SystemFacts& facts) {
  return for_distribution(facts, {kAptHeaders}, {kAptHeaders}, {kDnfHeaders}) +
         Remedy{kBuildAndLoad};
}

Remedy install_kernels_compiler(const SystemFacts& facts) {
  const Remedy apt{
      fmt::format("sudo apt install gcc-{}", facts.kernel_gcc),
      fmt::format("sudo CC=gcc-{} dkms autoinstall && sudo modprobe nvidia", facts.kernel_gcc)};
  return for_distribution(facts, apt, apt,
                          {"sudo dnf install gcc && sudo dnf distro-sync gcc kernel kernel-devel",
                           "sudo dkms autoinstall && sudo reboot"});
}

Remedy rebuild_module(const SystemFacts& facts) {
  return {facts.module_is_built ? "sudo modprobe nvidia" : kBuildAndLoad,
          "# If that fails, the reason is here:",
          facts.module_is_built ? "sudo dmesg | grep -i -e nvrm -e nvidia"
                                : "tail /var/lib/dkms/nvidia*/*/build/make.log"};
}

// With -u, nvidia-modprobe makes the files of unified memory and no others, so it runs twice.
// Minor 255 is /dev/nvidiactl.
Remedy make_device_files(const SystemFacts& facts) {
  std::string cards = "sudo nvidia-modprobe -c 255";
  for (const int minor : facts.card_minors) cards += fmt::format(" -c {}", minor);
  return {cards, "sudo nvidia-modprobe -u -c 0"};
}

Remedy remove_linux_driver(const SystemFacts& facts) {
  const Remedy apt{"sudo apt purge libcuda1 'libnvidia-compute-*'"};
  return for_distribution(facts, apt, apt, {"sudo dnf remove nvidia-driver-cuda-libs"}) +
         Remedy{"sudo ldconfig"};
}

Remedy enrol_signing_key(const SystemFacts& facts) {
  const Remedy dkms_key{"sudo mokutil --import /var/lib/dkms/mok.pub"};
  return for_distribution(facts, dkms_key,
                          {"sudo mokutil --import /var/lib/shim-signed/mok/MOK.der"}, dkms_key) +
         Remedy{"sudo reboot  # Choose \"Enroll MOK\" on the blue screen, and give that password"};
}

Remedy pass_gpus_to_container() {
  // The host's distribution cannot be seen from in here.
  return {"# On the host, with the driver installed and NVIDIA's repository added, one of:",
          "sudo apt install nvidia-container-toolkit  # Debian, Ubuntu",
          "sudo dnf install nvidia-container-toolkit  # RHEL, Rocky, Alma",
          "sudo nvidia-ctk runtime configure --runtime=docker && sudo systemctl restart docker",
          "# Then start the container with its GPUs:",
          "docker run --gpus all IMAGE",
          "# Podman takes --device nvidia.com/gpu=all, and Apptainer --nv.",
          "# Kubernetes needs a resource limit of nvidia.com/gpu."};
}

Remedy install_cufft(const SystemFacts& facts, int cuda_major) {
  const std::string release = cuda_major == 12 ? "12.9" : "13.0";
  const std::string package = cuda_major == 12 ? "libcufft-12-9" : "libcufft-13-0";
  const Remedy apt{"sudo apt install " + package};
  return for_distribution(facts, add_debian_repository(facts) + apt,
                          add_ubuntu_repository(facts) + apt,
                          add_rhel_repository(facts) + Remedy{"sudo dnf install " + package}) +
         Remedy{"# If it is installed already, tell the loader where:",
                fmt::format("echo /usr/local/cuda-{}/lib64 | sudo tee /etc/ld.so.conf.d/cufft.conf "
                            "&& sudo ldconfig",
                            release)};
}

Remedy build_cuda_worker() {
  return {"# Install the package chirpgrid-cuda. Or, with the CUDA toolkit, build for every card:",
          "CHIRPGRID_CUDA_ARCHITECTURES=all ./run build"};
}

Remedy use_cuda_12_build() {
  return {"# It needs a driver from 525 to 580 (not the \"open\" one), and the CUDA 12 worker.",
          "# Install the package chirpgrid-cuda12, or build it:", "./run cuda12"};
}

Remedy join_group(const std::string& group) {
  return {fmt::format("sudo usermod -aG {} $USER", group), "# Then log out and in again."};
}

Remedy install_gpu_firmware(const SystemFacts& facts, const PciCard& card) {
  const bool amd = card.vendor == "AMD";
  return for_distribution(facts,
                          {amd ? "sudo apt install firmware-amd-graphics"
                               : "sudo apt install firmware-misc-nonfree"},
                          {"sudo apt install linux-firmware linux-modules-extra-$(uname -r)"},
                          {"sudo dnf install linux-firmware"}) +
         Remedy{"sudo reboot",
                "# If that is not enough, the kernel may be older than the card. See:",
                amd ? "sudo dmesg | grep amdgpu" : "sudo dmesg | grep -w -e i915 -e xe"};
}

Remedy install_opencl_loader(const SystemFacts& facts) {
  const Remedy apt{"sudo apt install ocl-icd-libopencl1"};
  return for_distribution(facts, apt, apt, {"sudo dnf install ocl-icd"});
}

Remedy install_opencl_driver(const SystemFacts& facts, const std::string& vendor) {
  const auto install = [&](const std::string& with_apt, const std::string& with_dnf) {
    const Remedy apt{"sudo apt install " + with_apt};
    return for_distribution(facts, apt, apt, {"sudo dnf install " + with_dnf});
  };
  if (vendor == "AMD") {
    return Remedy{"# Either ROCm, from the repository that https://rocm.docs.amd.com gives:"} +
           install("rocm-opencl-runtime", "rocm-opencl-runtime") +
           Remedy{"# Or Mesa's rusticl, from version 23.1, which also runs older cards:"} +
           install("mesa-opencl-icd", "mesa-libOpenCL") + enable_rusticl(vendor);
  }
  if (vendor == "Intel") {
    return Remedy{
               "# Intel's compute runtime. For the newest GPUs, see https://dgpu-docs.intel.com"} +
           install("intel-opencl-icd", "intel-opencl");
  }
  if (vendor == "NVIDIA") {
    return for_distribution(
        facts, {"sudo apt install nvidia-opencl-icd"},
        {"sudo apt install libnvidia-compute-NNN  # NNN is the driver's series"},
        {"sudo dnf install nvidia-driver-cuda"});
  }
  return Remedy{"# PoCL runs OpenCL on the processor:"} + install("pocl-opencl-icd", "pocl");
}

Remedy enable_rusticl(const std::string& vendor) {
  return {fmt::format("export RUSTICL_ENABLE={}  # And put that in your profile",
                      mesa_driver_of(vendor))};
}

Remedy pass_render_nodes_to_container() {
  return {"# Start the container with the GPU's files, and the group that owns them on the host.",
          "# Only ROCm needs /dev/kfd.",
          "docker run --device /dev/dri --device /dev/kfd --group-add $(stat -c %g "
          "/dev/dri/renderD128) IMAGE"};
}

}  // namespace chirpgrid
