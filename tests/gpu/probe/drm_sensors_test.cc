// AMD's and Intel's sensors, on made-up trees with the files that the kernel documents.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "gpu/probe/drm_cards.h"
#include "tests/gpu/probe/fake_rig.h"

namespace chirpgrid {
namespace {

class DrmCard : public testing::Test {
 protected:
  void set(std::initializer_list<std::pair<const char*, const char*>> files) {
    for (const auto& [name, value] : files) {
      root.write("sys/bus/pci/devices/" + address + "/" + name, std::string(value) + "\n");
    }
  }

  void open_card(int pid, int descriptor, const std::string& fdinfo) {
    root.write(fmt::format("proc/{}/fdinfo/{}", pid, descriptor),
               "pos:\t0\ndrm-pdev:\t" + address + "\n" + fdinfo);
    const std::filesystem::path link = root / fmt::format("proc/{}/fd/{}", pid, descriptor);
    create_directories(link.parent_path());
    if (!is_symlink(link)) create_symlink("/dev/dri/renderD128", link);
  }

  GpuSensors read_2_s_later() {
    return sensors.read({{address}, true}, now += std::chrono::seconds(2)).at(address);
  }

  TempFolder root;
  std::string address = "0000:03:00.0";
  DrmSensors sensors{root.path()};
  DrmSensors::Time now;
};

TEST_F(DrmCard, Amdgpu) {
  set({{"hwmon/hwmon4/temp1_input", "61000"},
       {"hwmon/hwmon4/temp2_input", "78000"},
       {"hwmon/hwmon4/power1_average", "187000000"},
       {"hwmon/hwmon4/power1_cap", "211000000"},
       {"hwmon/hwmon4/pwm1", "102"},
       {"hwmon/hwmon4/freq1_input", "2450000000"},
       {"gpu_busy_percent", "97"},
       {"mem_info_vram_total", "12868124672"},
       {"mem_info_vram_used", "868124672"}});
  const GpuSensors read = read_2_s_later();
  EXPECT_DOUBLE_EQ(read.temperature_c.value_or(0), 61);
  EXPECT_DOUBLE_EQ(read.power_w.value_or(0), 187);
  EXPECT_DOUBLE_EQ(read.power_limit_w.value_or(0), 211);
  EXPECT_DOUBLE_EQ(read.fan_percent.value_or(0), 40);
  EXPECT_DOUBLE_EQ(read.clock_mhz.value_or(0), 2450);
  EXPECT_EQ(read.load_percent, 97);
  EXPECT_EQ(read.memory_free_bytes, 12'000'000'000);

  set({{"hwmon/hwmon4/power1_average", ""},
       {"hwmon/hwmon4/power1_input", "35000000"},
       {"gpu_busy_percent", "N/A"}});
  EXPECT_DOUBLE_EQ(read_2_s_later().power_w.value_or(0), 35);
  EXPECT_EQ(read_2_s_later().load_percent, std::nullopt);
}

TEST_F(DrmCard, I915GivesPowerAndLoadAsCounters) {
  set({{"hwmon/hwmon2/name", "i915_gt0"},
       {"hwmon/hwmon2/energy1_input", "5"},
       {"hwmon/hwmon3/name", "i915"},
       {"hwmon/hwmon3/temp1_input", "55000"},
       {"hwmon/hwmon3/power1_max", "0"},
       {"hwmon/hwmon3/energy1_input", "1000000000"},
       {"drm/card1/power/rc6_residency_ms", "9000"}});
  EXPECT_EQ(read_2_s_later().power_w, std::nullopt);
  set({{"hwmon/hwmon3/energy1_input", "1300000000"}, {"drm/card1/power/rc6_residency_ms", "9500"}});
  const GpuSensors read = read_2_s_later();
  EXPECT_DOUBLE_EQ(read.temperature_c.value_or(0), 55);
  EXPECT_NEAR(read.power_w.value_or(0), 150, 1e-9);
  EXPECT_NEAR(read.load_percent.value_or(0), 75, 1e-9);
  EXPECT_EQ(read.power_limit_w, std::nullopt);
  set({{"hwmon/hwmon3/energy1_input", "7"}});
  EXPECT_EQ(read_2_s_later().power_w, std::nullopt) << "the driver was loaded again";
}

TEST_F(DrmCard, XeGivesThePackageAndNotTheMemory) {
  set({{"hwmon/hwmon1/temp2_input", "58000"},
       {"hwmon/hwmon1/temp3_input", "70000"},
       {"tile0/gt0/gtidle/idle_residency_ms", "100"}});
  read_2_s_later();
  set({{"tile0/gt0/gtidle/idle_residency_ms", "1900"}});
  const GpuSensors read = read_2_s_later();
  EXPECT_DOUBLE_EQ(read.temperature_c.value_or(0), 58);
  EXPECT_NEAR(read.load_percent.value_or(0), 10, 1e-9);
}

TEST_F(DrmCard, OnlyAnIntegratedGpuIsAsHotAsTheProcessor) {
  root.write("sys/class/thermal/thermal_zone3/type", "x86_pkg_temp\n");
  root.write("sys/class/thermal/thermal_zone3/temp", "72000\n");
  EXPECT_EQ(read_2_s_later().temperature_c, std::nullopt);
  address = "0000:00:02.0";
  EXPECT_DOUBLE_EQ(read_2_s_later().temperature_c.value_or(0), 72);
}

TEST_F(DrmCard, AProcessIsAsBusyAsItsShaders) {
  const auto run_for = [&](int64_t tenths) {
    const std::string game =
        fmt::format("drm-client-id:\t1\ndrm-memory-vram:\t2048 KiB\ndrm-engine-gfx:\t{} ns\n",
                    tenths * 100'000'000);
    open_card(100, 5, game);
    open_card(100, 6, game);
    open_card(200, 5,
              fmt::format("drm-client-id:\t2\ndrm-engine-render:\t5 ns\ndrm-engine-video:\t{} "
                          "ns\ndrm-engine-capacity-video:\t2\n",
                          tenths * 100'000'000));
    open_card(300, 5,
              fmt::format("drm-client-id:\t3\ndrm-resident-vram0:\t16 "
                          "MiB\ndrm-cycles-ccs:\t{}\ndrm-total-cycles-ccs:\t{}\n",
                          tenths * 30, tenths * 100));
    return read_2_s_later().processes;
  };
  run_for(10);
  const std::vector<GpuProcess> processes = run_for(18);
  ASSERT_EQ(processes.size(), 3);
  EXPECT_EQ(processes[0].pid, 100);
  EXPECT_NEAR(processes[0].load_percent.value_or(-1), 40, 1e-9);
  EXPECT_EQ(processes[0].memory_bytes, 2 << 20);
  EXPECT_EQ(processes[1].load_percent, 0);
  EXPECT_NEAR(processes[2].load_percent.value_or(-1), 30, 1e-9);
  EXPECT_EQ(processes[2].memory_bytes, 16 << 20);
}

}  // namespace
}  // namespace chirpgrid
