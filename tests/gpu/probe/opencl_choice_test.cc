// Finding and choosing OpenCL devices, through the real probe and loader and made-up drivers.

#include <gmock/gmock.h>

#include "gpu/probe/device_choice.h"
#include "gpu/worker/worker.h"
#include "tests/gpu/probe/fake_rig.h"

namespace chirpgrid {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const FakeOpenClDevice kRadeon{.name = "Radeon", .bus = 7};
const FakeOpenClDevice kIris{
    .name = "Iris", .vendor = "Intel(R) Corporation", .type = "integrated"};
const FakeOpenCl kPocl{"Portable Computing Language", {{.name = "pthread", .type = "cpu"}}};

FakeOpenClDevice twin_of(const FakeGpu& gpu) {
  return {.name = gpu.name, .vendor = "NVIDIA Corporation", .bus = gpu.number};
}

std::vector<std::string> names_and_back_ends(const DeviceChoice& choice) {
  std::vector<std::string> texts;
  for (const Device& device : choice.devices) {
    texts.push_back(device.is_gpu() ? device.name + " by " + device.back_end() : "cpu");
  }
  return texts;
}

std::vector<std::string> for_daemon(const FakeRig& rig, const std::string& wanted) {
  return names_and_back_ends(choose_devices(wanted, 1, probe_hardware(rig.programs())));
}

std::vector<std::string> for_one_job(const FakeRig& rig, const std::string& wanted) {
  return names_and_back_ends(require_devices(wanted, 1, probe_for(wanted, rig.programs())));
}

TEST(OpenClChoice, AutoTakesEachCardOnceAndByCudaWhereThatWorks) {
  const FakeGpu modern{.number = 1};
  const FakeGpu ancient{.number = 2, .name = "Fake 780", .architecture = 35};
  FakeRig rig({.gpus = {modern, ancient}});
  rig.add_opencl_driver("nvidia", {"NVIDIA CUDA", {twin_of(modern), twin_of(ancient)}});
  rig.add_opencl_driver("a_mesa", {"rusticl",
                                   {{.name = "Radeon (radeonsi, LLVM 17.0.6, DRM 3.57)", .bus = 7},
                                    {.name = "Old Radeon", .bus = 8}}});
  rig.add_opencl_driver("rocm", {"AMD Accelerated Parallel Processing", {kRadeon}});
  rig.add_opencl_driver("pocl", kPocl);

  const Hardware hardware = probe_hardware(rig.programs());
  const DeviceChoice choice = choose_devices("auto", 1, hardware);
  ASSERT_THAT(names_and_back_ends(choice), ElementsAre("Fake H200 by cuda", "Fake 780 by opencl",
                                                       "Radeon by opencl", "Old Radeon by opencl"));
  EXPECT_EQ(choice.devices[1].id, "OCL" + ancient.uuid().substr(3));
  EXPECT_EQ(choice.devices[1].nvml_uuid, ancient.uuid());
  EXPECT_EQ(choice.devices[2].vendor, "AMD");
  EXPECT_THAT(choice.devices[2].driver, HasSubstr("AMD Accelerated"));
  EXPECT_THAT(worker_command(choice.devices[2]).variables,
              testing::Contains(testing::EndsWith("rocm.icd")));
  EXPECT_EQ(for_one_job(rig, "auto"), names_and_back_ends(choice));

  const auto named = [&](const std::string& wanted) {
    return names_and_back_ends(choose_devices(wanted, 1, hardware));
  };
  EXPECT_THAT(named("1111,ocl-1111,GPU-2222"),
              ElementsAre("Fake H200 by cuda", "Fake H200 by opencl", "Fake 780 by opencl"));
  EXPECT_THAT(named("opencl"),
              testing::UnorderedElementsAre("Fake H200 by opencl", "Fake 780 by opencl",
                                            "Radeon by opencl", "Radeon by opencl",
                                            "Old Radeon by opencl", "pthread by opencl"));
}

TEST(OpenClChoice, ACardIsTakenOnceThoughADriverGivesNoAddress) {
  FakeRig rig;
  rig.add_opencl_driver("mesa", {"rusticl", {{.name = "Radeon by another name"}}});
  rig.add_opencl_driver("rocm", {"AMD Accelerated Parallel Processing", {kRadeon}});
  EXPECT_THAT(for_daemon(rig, "auto"), ElementsAre("Radeon by opencl"));
}

TEST(OpenClChoice, TwinsHaveIdsOfTheirOwnThatOutlastAnUpgrade) {
  FakeRig rig;
  const auto ids_with = [&](const std::string& versions) {
    const FakeOpenClDevice card{.name = "Radeon (navi22, " + versions + ")"};
    rig.add_opencl_driver("mesa", {"rusticl", {card, card}});
    const DeviceChoice choice = choose_devices("gpu", 1, probe_hardware(rig.programs()));
    return std::pair(choice.devices.at(0).id, choice.devices.at(1).id);
  };
  const auto ids = ids_with("LLVM 15.0.6, DRM 3.49, 6.1.0");
  EXPECT_NE(ids.first, ids.second);
  EXPECT_EQ(ids_with("LLVM 19.1.7, DRM 3.61, 6.12.0"), ids);
}

TEST(OpenClChoice, ACardThatIsHiddenFromCudaIsNotTaken) {
  const FakeGpu hidden{.number = 2, .hidden = true};
  FakeRig rig({.gpus = {{.number = 1}, hidden}});
  rig.add_opencl_driver("nvidia", {"NVIDIA CUDA", {twin_of(hidden)}});
  Hardware hardware = probe_hardware(rig.programs());
  hardware.cuda_visible_devices = "0";
  EXPECT_THAT(names_and_back_ends(choose_devices("auto", 1, hardware)),
              ElementsAre("Fake H200 by cuda"));
}

TEST(OpenClChoice, AProcessorIsTakenOnlyOnRequest) {
  FakeRig rig;
  rig.add_opencl_driver("pocl", kPocl);
  EXPECT_THAT(for_one_job(rig, "auto"), ElementsAre("cpu"));
  EXPECT_THROW(for_one_job(rig, "gpu"), DeviceError);
  EXPECT_THAT(for_one_job(rig, "opencl"), ElementsAre("pthread by opencl"));
}

TEST(OpenClChoice, AnIntegratedGpuWorksWithTheCpuAndNeverHoldsUpACard) {
  FakeRig rig;
  rig.add_opencl_driver("intel", {"Intel(R) OpenCL Graphics", {kIris}});
  EXPECT_THAT(for_one_job(rig, "auto"), ElementsAre("Iris by opencl", "cpu"));
  rig.add_opencl_driver("rocm", {"AMD Accelerated Parallel Processing", {kRadeon}});
  EXPECT_THAT(for_one_job(rig, "auto"), ElementsAre("Radeon by opencl"));
  EXPECT_THAT(for_daemon(rig, "auto"), ElementsAre("Radeon by opencl", "Iris by opencl"));
}

TEST(OpenClChoice, NoDriverIsLoadedForOneJobIfCudaServesEveryCard) {
  FakeRig rig({.gpus = {{.number = 1}}});
  rig.add_opencl_driver("rocm", {"AMD Accelerated Parallel Processing", {kRadeon}});
  add_drm_card(rig.system(), {.address = "0000:00:02.0", .vendor = "0x8086", .driver = "i915"});
  EXPECT_FALSE(probe_for("auto", rig.programs()).opencl.listed);
  add_drm_card(rig.system(), {.address = "0000:07:00.0", .render_node = "renderD129"});
  EXPECT_THAT(for_one_job(rig, "auto"), ElementsAre("Fake H200 by cuda", "Radeon by opencl"));
}

TEST(OpenClChoice, ADriverThatHangsOrCrashesCostsOnlyItsOwnDevices) {
  FakeRig rig;
  rig.add_opencl_driver("crashing", {FakeOpenCl::kCrash});
  rig.add_opencl_driver("hanging", {FakeOpenCl::kHang});
  rig.add_opencl_driver("rocm", {"AMD Accelerated Parallel Processing", {kRadeon}});
  ProbePrograms programs = rig.programs();
  programs.timeout = std::chrono::seconds(3);
  const Hardware hardware = probe_hardware(programs);
  EXPECT_THAT(hardware.opencl.drivers.at(0).error, HasSubstr("crashing.so crashed the probe"));
  EXPECT_THAT(hardware.opencl.drivers.at(1).error, HasSubstr("hanging.so did not answer"));
  EXPECT_THAT(names_and_back_ends(choose_devices("auto", 1, hardware)),
              ElementsAre("Radeon by opencl"));
}

TEST(OpenClChoice, ADriverWhoseLibraryIsGoneIsNamed) {
  FakeRig rig;
  rig.add_opencl_driver("rocm", {"AMD Accelerated Parallel Processing", {kRadeon}});
  const std::string library = probe_hardware(rig.programs()).opencl.drivers.at(0).library;
  ASSERT_TRUE(std::filesystem::remove(library));
  EXPECT_THAT(probe_hardware(rig.programs()).opencl.drivers.at(0).load_error,
              HasSubstr(library + ": cannot open"));
}

TEST(OpenClChoice, SaysWhyThereIsNoDevice) {
  FakeRig rig;
  const auto missing = [&] {
    return choose_devices("opencl", 1, probe_hardware(rig.programs())).missing;
  };
  EXPECT_EQ(missing(), "no OpenCL driver shows a device");
  rig.add_opencl_driver("mesa", {"Clover", {{.name = "Radeon", .c_version = "1.1"}}});
  EXPECT_THAT(missing(), HasSubstr("Clover, does not compile OpenCL C 1.2"));
  rig.add_opencl_driver("mesa", {"rusticl", {kRadeon}});
  rig.write_program("gpuclient-opencl", "echo broken >&2");
  EXPECT_THAT(missing(), HasSubstr("the OpenCL worker does not start: broken"));
  rig.write_program("libOpenCL.so.1", "# It is found first, and is no library.");
  EXPECT_THAT(missing(), HasSubstr("no OpenCL loader is installed"));
  EXPECT_THAT(for_one_job(rig, "auto"), ElementsAre("cpu"));
}

}  // namespace
}  // namespace chirpgrid
