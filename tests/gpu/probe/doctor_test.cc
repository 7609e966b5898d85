#include "gpu/probe/doctor.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "tests/gpu/probe/fake_rig.h"
#include "tests/support/temp_folder.h"

namespace chirpgrid {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

struct Distro {
  const char* name;
  const char* os_release;
  const char* kernel_compiler;
  const char* library_folder;
  bool uses_apt;
};

void PrintTo(const Distro& distro, std::ostream* out) { *out << distro.name; }  // NOLINT

constexpr const char* kCard = "sys/bus/pci/devices/0000:01:00.0/";

// Starts from a made-up system on which all is well.
class Doctor : public testing::TestWithParam<Distro> {
 protected:
  Doctor() {
    root.write("etc/os-release", GetParam().os_release);
    root.write("proc/version", std::string("Linux version 6.1.0-9 (builder@host) (") +
                                   GetParam().kernel_compiler +
                                   ", GNU ld (GNU Binutils) 2.40) #1 SMP");
    root.write("proc/driver/nvidia/version",
               "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Release Build  "
               "(builder@host)\n"
               "GCC version:  gcc version 12.2.0\n");
    add_card(kCard, "0x10de", "0x030000");
    add_card("sys/bus/pci/devices/0000:01:00.1/", "0x10de", "0x040300");
    root.write("lib/modules/6.1.0-9/modules.dep", "updates/dkms/nvidia.ko.xz: kernel/drm.ko.xz\n");
    root.write("lib/modules/6.1.0-9/build/Makefile", "");
    root.write("usr/src/nvidia-580.65.06/dkms.conf", "");
    set_gcc("12");
    root.write(library("580.65.06"), "");
    for (const char* file : {"dev/nvidia0", "dev/nvidiactl", "dev/nvidia-uvm"})
      chmod(root.write(file, "").c_str(), 0666);

    GpuInfo& gpu = hardware.driver.gpus.emplace_back();
    gpu.name = "Made-up 4090";
    gpu.architecture = 89;
    gpu.visible_to_cuda = true;
    hardware.driver.cuda_version = 13000;
    hardware.workers = {{"gpuclient-cuda", "", 13000, {75, 90}}};
    hardware.opencl.listed = true;
    hardware.opencl.has_loader = true;
    hardware.opencl.worker.program = "gpuclient-opencl";
  }

  void replace_nvidia_with(const FakeDrmCard& card) {
    unload_module();
    remove_all(root / kCard);
    add_drm_card(root, card);
  }

  void list_in_opencl(const std::string& vendor, const std::string& pci_address) {
    OpenClDevice& device = hardware.opencl.devices.emplace_back();
    device.vendor = vendor;
    device.pci_address = pci_address;
    device.is_gpu = !pci_address.empty();
    device.c_version = 12;
  }

  void add_card(const std::string& folder, const char* vendor, const char* kind) {
    root.write(folder + "vendor", std::string(vendor) + "\n");
    root.write(folder + "class", std::string(kind) + "\n");
    root.write(folder + "device", "0x2684\n");
  }

  void set_gcc(const std::string& major) {
    remove_all(root / "usr/bin");
    remove_all(root / "usr/lib/gcc");
    root.write("usr/lib/gcc/x86_64-linux/" + major + "/crtbegin.o", "");
    root.write(GetParam().uses_apt ? "usr/bin/gcc-" + major : "usr/bin/gcc", "");
    if (GetParam().uses_apt) fs::create_symlink("gcc-" + major, root / "usr/bin/gcc");
  }

  static std::string library(const std::string& version) {
    return std::string(GetParam().library_folder) + "/libcuda.so." + version;
  }

  void break_cuda() {
    hardware.driver.gpus.clear();
    hardware.driver.error = "CUDA does not start";
  }

  void unload_module() {
    break_cuda();
    remove_all(root / "proc/driver");
    remove_all(root / "dev");
  }

  void unbuild_module() {
    unload_module();
    root.write("lib/modules/6.1.0-9/modules.dep",
               "kernel/drivers/video/fbdev/nvidia/nvidiafb.ko:\n");
  }

  // The problems must be just these. Returns all that was said.
  std::string expect_problems(const std::vector<std::string>& ids) {
    std::vector<std::string> found;
    std::string text;
    for (const Finding& finding : diagnose(hardware, {root.path(), user, groups}, wants_opencl)) {
      if (finding.needs_mending) found.push_back(finding.id);
      text += finding.cause + '\n';
      for (const std::string& line : finding.remedy) text += line + '\n';
    }
    EXPECT_EQ(found, ids) << text;
    return text;
  }

  static const char* pick(const char* with_apt, const char* with_dnf) {
    return GetParam().uses_apt ? with_apt : with_dnf;
  }

  TempFolder root;
  Hardware hardware;
  uid_t user = 54321;
  std::vector<gid_t> groups;
  bool wants_opencl = false;
};

TEST_P(Doctor, FindsNothingOnASoundSystem) { EXPECT_EQ(expect_problems({}), ""); }

TEST_P(Doctor, TrustsAWorkingCudaOverAnEmptyBus) {
  remove_all(root / "sys");
  remove_all(root / "proc/driver");
  expect_problems({});
}

TEST_P(Doctor, NoCard) {
  unload_module();
  remove_all(root / kCard);
  expect_problems({"no_card"});
  wants_opencl = true;
  EXPECT_THAT(expect_problems({"no_opencl_driver"}),
              HasSubstr(pick("apt install pocl", "dnf install pocl")));
  list_in_opencl("AMD", "");
  EXPECT_EQ(expect_problems({}), "");
}

TEST_P(Doctor, OtherMakersCardsWithNoKernelDriver) {
  unload_module();
  remove_all(root / kCard);
  add_card("sys/bus/pci/devices/0000:03:00.0/", "0x1002", "0x030000");
  add_card("sys/bus/pci/devices/0000:00:02.0/", "0x8086", "0x038000");
  add_card("sys/bus/pci/devices/0000:00:1f.0/", "0x8086", "0x060100");
  const std::string text = expect_problems({"no_gpu_module", "no_gpu_module"});
  EXPECT_THAT(text, HasSubstr("AMD GPU at 0000:03:00.0"));
  EXPECT_THAT(text, HasSubstr("Intel GPU at 0000:00:02.0"));
  EXPECT_THAT(text, HasSubstr("firmware"));
  EXPECT_THAT(text, Not(HasSubstr("00:1f")));
}

TEST_P(Doctor, AnAmdCardFromNoLoaderToRocm) {
  replace_nvidia_with({.address = "0000:03:00.0"});
  hardware.opencl.has_loader = false;
  const std::string text = expect_problems({"no_opencl_loader", "no_opencl_driver"});
  EXPECT_THAT(text, HasSubstr(pick("apt install ocl-icd-libopencl1", "dnf install ocl-icd")));
  EXPECT_THAT(text, HasSubstr("install rocm-opencl-runtime"));
  EXPECT_THAT(text, HasSubstr(pick("mesa-opencl-icd", "mesa-libOpenCL")));
  hardware.opencl.has_loader = true;
  hardware.opencl.drivers = {{"amdocl64.icd", "libamdocl64.so"}};
  EXPECT_THAT(expect_problems({"no_render_node"}), HasSubstr("/dev/kfd"));
  chmod(root.write("dev/kfd", "").c_str(), 0600);
  EXPECT_THAT(expect_problems({"no_render_permission"}), HasSubstr("chgrp render /dev/kfd"));
  chmod((root / "dev/kfd").c_str(), 0666);
  expect_problems({"opencl_driver_lacks_card"});
  list_in_opencl("AMD", "0000:03:00.0");
  EXPECT_EQ(expect_problems({}), "");
  hardware.opencl.worker = {};
  expect_problems({"no_opencl_worker"});
}

TEST_P(Doctor, RusticlNeedsItsVariable) {
  replace_nvidia_with({.address = "0000:03:00.0"});
  hardware.opencl.drivers = {{"mesa.icd", "libMesaOpenCL.so.1"},
                             {"rusticl.icd", "libRusticlOpenCL.so.1"}};
  list_in_opencl("AMD", "0000:03:00.0");
  hardware.opencl.devices[0].c_version = 11;  // Mesa's older driver, Clover.
  hardware.opencl.rusticl_enable = "iris";
  EXPECT_THAT(expect_problems({"rusticl_not_enabled"}), HasSubstr("RUSTICL_ENABLE=radeonsi"));
  hardware.opencl.rusticl_enable = "iris,radeonsi";
  expect_problems({"opencl_driver_lacks_card"});
}

TEST_P(Doctor, IntelsRuntimeIsOnlyWorthKnowingForAnIntegratedGpuBesideACard) {
  add_drm_card(root, {.address = "0000:00:02.0", .vendor = "0x8086", .driver = "i915"});
  EXPECT_THAT(expect_problems({}), HasSubstr("install intel-opencl"));
  add_drm_card(root, {"0000:03:00.0", "0x8086", "xe", "renderD129"});
  EXPECT_THAT(expect_problems({"no_opencl_driver"}), HasSubstr("Intel GPU at 0000:03:00.0"));
}

TEST_P(Doctor, NoAccessToTheRenderNode) {
  replace_nvidia_with({.address = "0000:03:00.0", .vendor = "0x8086", .driver = "xe"});
  hardware.opencl.drivers = {{"intel.icd", "/usr/lib/intel-opencl/libigdrcl.so"}};
  const fs::path node = root / "dev/dri/renderD128";
  chmod(node.c_str(), 0660);
  struct stat status {};
  stat(node.c_str(), &status);
  root.write("etc/group", "render:x:" + std::to_string(status.st_gid) + ":\n");
  EXPECT_THAT(expect_problems({"no_render_permission"}), HasSubstr("usermod -aG render"));
  groups = {status.st_gid};
  expect_problems({"opencl_driver_lacks_card"});
  remove(node);
  root.write(".dockerenv", "");
  EXPECT_THAT(expect_problems({"no_render_node"}), HasSubstr("docker run --device /dev/dri"));
}

TEST_P(Doctor, AnOpenClDriverThatCrashes) {
  hardware.opencl.drivers = {
      {"/etc/OpenCL/vendors/odd.icd", "libodd.so", "libodd.so crashed the probe"}};
  EXPECT_THAT(expect_problems({"opencl_driver_fails"}), HasSubstr("odd.icd' clinfo"));
}

TEST_P(Doctor, OpenClRescuesACardThatNoCudaWorkerSuits) {
  hardware.driver.gpus[0].architecture = 35;
  hardware.driver.gpus[0].pci_address = "0000:01:00.0";
  EXPECT_THAT(expect_problems({"card_too_old"}), HasSubstr("NVIDIA's OpenCL driver"));
  list_in_opencl("NVIDIA", "0000:01:00.0");
  EXPECT_THAT(expect_problems({}), HasSubstr("OpenCL serves"));
}

TEST_P(Doctor, Nouveau) {
  unload_module();
  fs::create_symlink("../../../bus/pci/drivers/nouveau", root / kCard / "driver");
  const std::string text = expect_problems({"nouveau"});
  EXPECT_THAT(text, HasSubstr("blacklist nouveau"));
  EXPECT_THAT(text, HasSubstr(pick("update-initramfs -u", "dracut --force")));
}

TEST_P(Doctor, NoDriver) {
  unbuild_module();
  remove_all(root / "usr/src");
  const std::string text = expect_problems({"no_driver"});
  EXPECT_THAT(text, HasSubstr(pick("apt install nvidia-", "repos/rhel9/")));
  EXPECT_THAT(text, Not(HasSubstr(pick("dnf ", "apt "))));
}

TEST_P(Doctor, ModuleOnlyNeedsLoading) {
  unload_module();
  EXPECT_THAT(expect_problems({"no_module"}), HasSubstr("sudo modprobe nvidia"));
}

TEST_P(Doctor, MissingKernelHeaders) {
  unbuild_module();
  remove_all(root / "lib/modules/6.1.0-9/build");
  EXPECT_THAT(expect_problems({"no_kernel_headers"}),
              HasSubstr(pick("apt install linux-headers-$(uname -r)",
                             "dnf install kernel-devel-$(uname -r)")));
}

TEST_P(Doctor, CompilerUnlikeTheKernels) {
  unbuild_module();
  expect_problems({"no_module"});
  set_gcc("11");
  const std::string text = expect_problems({"compiler_mismatch"});
  EXPECT_THAT(text, HasSubstr("gcc 12, but gcc is 11"));
  EXPECT_THAT(text, HasSubstr(pick("apt install gcc-12", "dnf distro-sync gcc")));
}

TEST_P(Doctor, SecureBoot) {
  const char* variable = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c";
  root.write(variable, std::string("\6\0\0\0\1", 5));
  expect_problems({});
  unload_module();
  EXPECT_THAT(expect_problems({"secure_boot"}), HasSubstr("mokutil --import"));
  root.write(variable, std::string("\6\0\0\0\0", 5));
  expect_problems({"no_module"});
}

TEST_P(Doctor, ModuleAndLibraryDiffer) {
  break_cuda();
  rename(root / library("580.65.06"), root / library("580.95.05"));
  const std::string text = expect_problems({"version_mismatch"});
  EXPECT_THAT(text, HasSubstr("580.65.06, but its library is 580.95.05"));
  EXPECT_THAT(text, HasSubstr("sudo reboot"));
}

TEST_P(Doctor, DriverTooOld) {
  hardware.driver.version = "535.216.01";
  hardware.driver.cuda_version = 12020;
  const std::string text = expect_problems({"driver_too_old"});
  EXPECT_THAT(text, HasSubstr("535.216.01 is too old"));
  EXPECT_THAT(text, HasSubstr(pick("apt install nvidia-", "dnf install nvidia-open")));
  hardware.workers[0].cuda_runtime = 12090;
  expect_problems({});
}

TEST_P(Doctor, CardTooOld) {
  hardware.driver.gpus[0].architecture = 61;
  EXPECT_THAT(expect_problems({"card_too_old"}), HasSubstr("CUDA 12"));
  hardware.driver.gpus[0].architecture = 35;
  EXPECT_THAT(expect_problems({"card_too_old"}), HasSubstr("--device cpu"));
  unload_module();
  root.write(std::string(kCard) + "device", "0x1b80\n");
  expect_problems({"no_module", "card_too_old"});
}

TEST_P(Doctor, OnlyTheWorkersThatTheCardsNeedMatter) {
  hardware.workers.push_back({"gpuclient-cuda12", "libcufft.so.11: cannot open", 0, {}});
  expect_problems({});
  hardware.driver.gpus[0].architecture = 61;
  EXPECT_THAT(expect_problems({"no_cufft"}), HasSubstr("libcufft-12-9"));
  hardware.workers[1] = {"gpuclient-cuda12", "", 12040, {50, 90}};
  hardware.driver.cuda_version = 12020;
  expect_problems({});
  hardware.driver.cuda_version = 11040;
  EXPECT_THAT(expect_problems({"driver_too_old"}), HasSubstr("takes driver 525"));
}

TEST_P(Doctor, AnOldCardIsNeverSentTheOpenDriver) {
  root.write(std::string(kCard) + "device", "0x1b80\n");
  hardware.driver.gpus[0].architecture = 61;
  hardware.driver.cuda_version = 12020;
  expect_problems({"card_too_old"});
  unbuild_module();
  remove_all(root / "usr/src");
  hardware.workers[0].cuda_runtime = 12090;
  const std::string text = expect_problems({"no_driver"});
  EXPECT_THAT(text, HasSubstr("-580"));
  EXPECT_THAT(text, Not(HasSubstr("open")));
}

TEST_P(Doctor, NoPermission) {
  break_cuda();
  struct stat status {};
  ASSERT_EQ(stat((root / "dev/nvidia0").c_str(), &status), 0);
  root.write("etc/group", "video:x:" + std::to_string(status.st_gid) + ":\n");
  chmod((root / "dev/nvidia0").c_str(), 0660);
  EXPECT_THAT(expect_problems({"no_permission"}), HasSubstr("usermod -aG video"));
  groups = {status.st_gid};
  expect_problems({"cuda_fails"});
  chmod((root / "dev/nvidia0").c_str(), 0600);
  EXPECT_THAT(expect_problems({"no_permission"}), HasSubstr("chmod a+rw"));
}

TEST_P(Doctor, ContainerWithoutItsGpus) {
  root.write(".dockerenv", "");
  expect_problems({});
  break_cuda();
  remove_all(root / "dev");
  EXPECT_THAT(expect_problems({"container"}), HasSubstr("--gpus all"));
}

TEST_P(Doctor, R31EveryMissingDeviceFileIsMade) {
  break_cuda();
  root.write("proc/driver/nvidia/gpus/0000:01:00.0/information", "IRQ: 9\nDevice Minor: \t 0\n");
  expect_problems({"cuda_fails"});
  root.write("proc/driver/nvidia/gpus/0000:02:00.0/information", "Device Minor: \t 3\n");
  EXPECT_THAT(expect_problems({"no_device_files"}),
              HasSubstr("nvidia-modprobe -c 255 -c 0 -c 3\nsudo nvidia-modprobe -u -c 0\n"));
}

TEST_P(Doctor, R32WslIsNeverSentALinuxDriver) {
  const auto expect_only = [&](const char* id, const char* advice) {
    const std::string text = expect_problems({id});
    EXPECT_THAT(text, HasSubstr(advice));
    EXPECT_THAT(text, Not(testing::ContainsRegex("(apt|dnf) install|modprobe|dkms|lspci")));
  };
  root.write("proc/version", "Linux version 5.15.167.4-microsoft-standard-WSL2 (root@host)");
  root.write("run/systemd/container", "wsl\n");
  remove_all(root / "sys");
  hardware.driver.cuda_version = 12020;
  expect_only("driver_too_old", "driver in Windows");
  unload_module();
  hardware.driver.cuda_version = 0;
  expect_only("wsl_no_gpu", "--set-version");
  root.write("dev/dxg", "");
  expect_only("no_driver", "driver in Windows");
  root.write("usr/lib/wsl/lib/libcuda.so.1", "");
  expect_only("wsl_linux_driver", pick("apt purge", "dnf remove"));
  remove(root / library("580.65.06"));
  expect_only("no_library", "/usr/lib/wsl/lib");
  hardware.driver.cuda_version = 13000;
  expect_only("cuda_fails", "driver in Windows");
}

TEST_P(Doctor, ABuildForOtherCardsOrForNone) {
  const auto rebuild = HasSubstr("CHIRPGRID_CUDA_ARCHITECTURES=all ./run build");
  hardware.driver.gpus[0].architecture = 75;
  hardware.workers[0].architectures = {86};
  EXPECT_THAT(expect_problems({"card_too_old"}), rebuild);
  hardware.workers.clear();
  EXPECT_THAT(expect_problems({"no_worker"}), rebuild);
}

TEST_P(Doctor, NoCufft) {
  hardware.workers[0] = {
      .program = "gpuclient-cuda",
      .error = "gpuclient-cuda: error while loading shared libraries: libcufft.so.12: cannot open",
      .cuda_runtime = 0,
      .architectures = {}};
  EXPECT_THAT(expect_problems({"no_cufft"}),
              HasSubstr(pick("apt install libcufft-13-0", "dnf install libcufft-13-0")));
}

TEST_P(Doctor, HiddenCards) {
  hardware.cuda_visible_devices = "0";
  expect_problems({});
  hardware.driver.gpus.emplace_back();
  EXPECT_THAT(expect_problems({"hidden_cards"}), HasSubstr("hides 1 of the 2 cards"));
  hardware.cuda_visible_devices = "";
  hardware.driver.gpus[0].visible_to_cuda = false;
  EXPECT_THAT(expect_problems({"hidden_cards"}), HasSubstr("unset CUDA_VISIBLE_DEVICES"));
  hardware.driver.cuda_status = 999;
  expect_problems({"cuda_fails"});
}

TEST_P(Doctor, AnUnknownDistributionGetsEveryFamilysCommands) {
  unbuild_module();
  remove_all(root / "lib/modules/6.1.0-9/build");
  root.write("etc/os-release", "ID=arch\n");
  EXPECT_THAT(expect_problems({"no_kernel_headers"}),
              testing::AllOf(HasSubstr("apt "), HasSubstr("dnf ")));
}

INSTANTIATE_TEST_SUITE_P(
    On, Doctor,
    testing::Values(Distro{"Debian", "ID=debian\nVERSION_ID=\"12\"\n",
                           "gcc-12 (Debian 12.2.0-14) 12.2.0",
                           "usr/lib/x86_64-linux-gnu/nvidia/current", true},
                    Distro{"Ubuntu", "VERSION_ID=\"24.04\"\nID=ubuntu\nID_LIKE=debian\n",
                           "x86_64-linux-gnu-gcc-12 (Ubuntu 12.3.0-1ubuntu1~22.04) 12.3.0",
                           "usr/lib/x86_64-linux-gnu", true},
                    Distro{"Rocky",
                           "ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\nVERSION_ID=\"9.4\"\n",
                           "gcc (GCC) 12.2.1 20221121 (Red Hat 12.2.1-7)", "usr/lib64", false}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace chirpgrid
