#include <gmock/gmock.h>

#include "gpu/probe/device_choice.h"
#include "gpu/probe/hardware.h"
#include "tests/gpu/probe/fake_rig.h"

namespace chirpgrid {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const FakeGpu kBig{.number = 1};
const FakeGpu kSmall{.number = 2,
                     .name = "Fake 1650",
                     .architecture = 75,
                     .memory_bytes = uint64_t{4} << 30,
                     .temperature_c = 71};
const FakeGpu kAncient{.number = 3, .name = "Fake 1080", .architecture = 61};

std::vector<std::string> ids_of(const DeviceChoice& choice) {
  std::vector<std::string> ids;
  for (const Device& device : choice.devices) ids.push_back(device.id);
  return ids;
}

TEST(Probe, MatchesSensorsToCardsByUuid) {
  const Hardware hardware = probe_hardware(FakeRig({.gpus = {kBig, kSmall}}).programs());
  ASSERT_EQ(hardware.driver.gpus.size(), 2);
  const GpuInfo& small = hardware.driver.gpus[1];
  EXPECT_EQ(small.uuid, "GPU-22222222-2222-2222-2222-222222222222");
  EXPECT_EQ(small.name, "Fake 1650");
  EXPECT_EQ(small.pci_address, "0000:02:00.0");
  EXPECT_EQ(small.compute_capability(), "7.5");
  EXPECT_EQ(small.attributes.at("multiprocessors"), 132);
  EXPECT_EQ(small.sensors.temperature_c, 71);
  EXPECT_EQ(small.sensors.power_w, 250.5);
  EXPECT_EQ(small.sensors.fan_percent, std::nullopt);
  EXPECT_EQ(hardware.driver.gpus[0].sensors.temperature_c, 50);
  EXPECT_EQ(hardware.driver.version, "580.65.06");
  EXPECT_EQ(hardware.workers.at(0).cuda_runtime, 13000);
  EXPECT_THAT(hardware.workers.at(0).architectures, ElementsAre(75, 80, 90));
}

TEST(Probe, KeepsMemoryAbove4GiB) {
  const Hardware hardware = probe_hardware(FakeRig({.gpus = {kBig}}).programs());
  EXPECT_EQ(hardware.driver.gpus.at(0).memory_total_bytes, 151'397'597'184);
  EXPECT_THAT(hardware_json(hardware), HasSubstr(R"("memory_total_bytes": 151397597184)"));
  EXPECT_THAT(hardware_json(hardware), HasSubstr(R"("memory_free_bytes": 150323855360)"));
}

TEST(Probe, KillsADriverThatHangs) {
  const FakeRig rig({.gpus = {kBig}, .cuda_status = FakeState::kHang});
  ProbePrograms programs = rig.programs();
  programs.timeout = std::chrono::seconds(2);
  EXPECT_THAT(probe_hardware(programs).driver.error, HasSubstr("did not answer within 2 s"));
  ASSERT_NE(rig.last_probe_pid(), 0);
  EXPECT_TRUE(eventually([&] { return !is_alive(rig.last_probe_pid()); }));
}

TEST(Probe, OutlivesADriverThatCrashes) {
  const Hardware hardware =
      probe_hardware(FakeRig({.gpus = {kBig}, .cuda_status = FakeState::kCrash}).programs());
  EXPECT_THAT(hardware.driver.error, HasSubstr("crashed"));
  EXPECT_GE(hardware.cpu.usable_threads, 1);
}

TEST(Probe, SaysWhyACardCannotBeUsed) {
  FakeRig rig({.gpus = {kBig, kAncient, {.number = 4, .hidden = true}}});
  Hardware hardware = probe_hardware(rig.programs());
  hardware.cuda_visible_devices = "0,1";
  const auto reason = [&](size_t card) {
    return hardware.why_unusable(hardware.driver.gpus.at(card));
  };
  EXPECT_EQ(reason(0), "");
  EXPECT_THAT(reason(1), HasSubstr("6.1, and this build needs 7.5"));
  EXPECT_THAT(reason(2), HasSubstr("CUDA_VISIBLE_DEVICES"));

  rig.set({.gpus = {kBig}, .cuda_version = 12080});
  hardware = probe_hardware(rig.programs());
  EXPECT_THAT(reason(0), HasSubstr("up to 12.8, and this build needs 13.0 (driver 580)"));

  rig.write_program("gpuclient-cuda",
                    "echo 'libcufft.so.12: cannot open shared object' >&2; exit 127");
  hardware = probe_hardware(rig.programs());
  EXPECT_THAT(reason(0), HasSubstr("libcufft.so.12"));
}

TEST(Probe, CountsCoresAndKeepsToACpuQuota) {
  TempFolder root;
  root.write("proc/cpuinfo", "processor\t: 0\nmodel name\t: Made-up 9000  \n");
  for (const char* cpu : {"cpu0", "cpu1"}) {
    root.write(std::string("sys/devices/system/cpu/") + cpu + "/topology/thread_siblings_list",
               "0-1\n");
  }
  root.write("proc/self/cgroup", "0::/jobs/ours\n");
  root.write("sys/fs/cgroup/jobs/ours/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/jobs/cpu.max", "50000 100000\n");
  const CpuInfo cpu = probe_cpu(root.path());
  EXPECT_EQ(cpu.name, "Made-up 9000");
  EXPECT_EQ(cpu.cores, 1);
  EXPECT_EQ(cpu.usable_threads, 1);
}

TEST(Sensors, FollowTheCard) {
  FakeRig rig({.gpus = {kBig}});
  SensorReader reader(rig.programs());
  EXPECT_EQ(reader.read(kBig.uuid()).energy_joules, 6e6);
  rig.set({.gpus = {{.temperature_c = 90, .game_pid = 77}}});
  const GpuSensors sensors = reader.read(kBig.uuid());
  EXPECT_EQ(sensors.temperature_c, 90);
  ASSERT_EQ(sensors.processes.size(), 2);
  EXPECT_EQ(sensors.processes[0].pid, 77);
  EXPECT_TRUE(sensors.processes[0].graphics);
  EXPECT_EQ(reader.read(kSmall.uuid()).temperature_c, std::nullopt);
}

TEST(Sensors, R32ReadTheLargerProcessRecordsOfSomeDrivers) {
  for (const char* version : {"530.41.03", "535.43.02", "535.86.10", "535.98", "535.104.05"}) {
    const FakeRig rig({.gpus = {{.game_pid = 77}}, .version = version});
    const auto processes = SensorReader(rig.programs()).read(kBig.uuid()).processes;
    ASSERT_EQ(processes.size(), 2) << version;
    EXPECT_EQ(processes[1].pid, 78) << version;
    EXPECT_EQ(processes[1].memory_bytes, uint64_t{2} << 30) << version;
  }
}

TEST(DeviceChoice, R32EachMigSliceIsADeviceWhoseWorkerSeesItAlone) {
  const FakeGpu split{.number = 1, .temperature_c = 66, .mig_slices = 3};
  FakeRig rig({.gpus = {split, kSmall}});
  const Hardware hardware = probe_hardware(rig.programs());
  EXPECT_THAT(ids_of(choose_devices("auto", 0, hardware)),
              testing::UnorderedElementsAre(split.slice_uuid(1), split.slice_uuid(2),
                                            split.slice_uuid(3), kSmall.uuid()));
  const GpuSensors sensors = SensorReader(rig.programs()).read(split.slice_uuid(2));
  EXPECT_EQ(sensors.temperature_c, 66);
  EXPECT_EQ(sensors.power_w, std::nullopt);

  const Device slice = choose_devices("MIG-a211", 0, hardware).devices.at(0);
  EXPECT_EQ(slice.memory_bytes, split.memory_bytes / 8);
  EXPECT_EQ(slice.compute_capability, "9.0");

  // As Slurm gives a job two of them.
  setenv("CUDA_VISIBLE_DEVICES", (split.slice_uuid(2) + ',' + split.slice_uuid(3)).c_str(), 1);
  rig.set({.gpus = {split}});
  EXPECT_THAT(ids_of(choose_devices("auto", 0, probe_hardware(rig.programs()))),
              ElementsAre(split.slice_uuid(2), split.slice_uuid(3)));
  rig.write_program("gpuclient-cuda", R"(echo "sees $CUDA_VISIBLE_DEVICES." >&2)");
  EXPECT_THAT([&] { open_searcher(slice); },
              testing::ThrowsMessage<DeviceError>(HasSubstr("sees " + split.slice_uuid(2) + '.')));
  unsetenv("CUDA_VISIBLE_DEVICES");
}

TEST(DeviceChoice, R33TakesItsWordsInAnyCase) {
  EXPECT_THAT(parse_device_list("CPU, Gpu,AUTO,mig-A1b2"),
              ElementsAre("cpu", "gpu", "auto", "mig-A1b2"));
}

TEST(DeviceChoice, FollowsTheList) {
  Hardware hardware = probe_hardware(FakeRig({.gpus = {kBig, kAncient, kSmall}}).programs());
  hardware.cpu.usable_threads = 8;
  const auto choose = [&](const char* wanted) { return choose_devices(wanted, 0, hardware); };
  EXPECT_THAT(ids_of(choose("auto")), ElementsAre(kBig.uuid(), kSmall.uuid()));
  EXPECT_THAT(ids_of(choose("cpu")), ElementsAre("cpu"));
  EXPECT_EQ(choose("cpu").devices.back().threads, 8);
  EXPECT_EQ(choose("gpu, cpu").devices.back().threads, 6);
  EXPECT_THAT(ids_of(choose("gpu-2222,22222222")), ElementsAre(kSmall.uuid(), kSmall.uuid()));
  EXPECT_THAT(choose("GPU-3333").missing, HasSubstr("compute capability"));
  EXPECT_THAT(choose("GPU-4444").missing, HasSubstr("there is no GPU GPU-4444"));
  for (const char* wrong : {"", "0", "gpu,", "cuda", "GPU-"}) {
    EXPECT_THROW(choose(wrong), std::invalid_argument) << wrong;
  }
}

TEST(DeviceChoice, GivesEachCardTheWorkerThatSuitsItAndTheDriver) {
  FakeRig rig({.gpus = {kBig, kAncient}});
  rig.write_program("gpuclient-cuda12", "echo cuda_runtime=12040; echo architectures=50,75,90");
  const auto workers = [&] {
    std::vector<std::string> names;
    for (const Device& device : choose_devices("gpu", 0, probe_hardware(rig.programs())).devices) {
      names.push_back(device.worker.filename());
    }
    return names;
  };
  EXPECT_THAT(workers(), ElementsAre("gpuclient-cuda", "gpuclient-cuda12"));
  rig.set({.gpus = {kBig, kAncient}, .cuda_version = 12020});
  EXPECT_THAT(workers(), ElementsAre("gpuclient-cuda12", "gpuclient-cuda12"));
  rig.set({.gpus = {kBig, kAncient}, .cuda_version = 11040});
  EXPECT_THAT(workers(), ElementsAre());
  rig.set({.gpus = {kBig}});
  rig.write_program("gpuclient-cuda", "exit 127");
  EXPECT_THAT(workers(), ElementsAre("gpuclient-cuda12"));
}

TEST(DeviceChoice, AutoFallsBackToTheCpuAndSaysWhy) {
  const Hardware hardware = probe_hardware(FakeRig({.gpus = {kAncient}}).programs());
  const DeviceChoice choice = choose_devices("auto", 3, hardware);
  EXPECT_THAT(ids_of(choice), ElementsAre("cpu"));
  EXPECT_THAT(choice.reason, HasSubstr("(3 threads"));
  EXPECT_THAT(choice.reason, HasSubstr("because Fake 1080 cannot be used"));
  EXPECT_EQ(choice.missing, "");
  EXPECT_TRUE(choose_devices("gpu", 0, hardware).devices.empty());
}

}  // namespace
}  // namespace chirpgrid
