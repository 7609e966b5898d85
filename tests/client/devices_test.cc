// The daemon and its devices: finding them, resting them, and surviving their faults.

#include <sched.h>

#include <csignal>
#include <ctime>
#include <nlohmann/json.hpp>
#include <thread>

#include "gpu/seti/engine.h"
#include "gpu/seti/search.h"
#include "gpu/worker/worker.h"
#include "tests/client/daemon_fixture.h"

namespace chirpgrid {
namespace {

using testing::HasSubstr;
using namespace std::chrono_literals;

using Devices = DaemonTest;

TEST_F(Devices, AGpuThatAppearsLaterTakesOverFromTheCpu) {
  rig.set({.cuda_status = 100});
  server.add_tiny(1);
  start();
  ASSERT_TRUE(accepts(1));
  EXPECT_EQ(device("cpu").units_done(), 1);
  EXPECT_THAT(daemon->status().device_choice(), HasSubstr("because CUDA does not start"));

  rig.set({.gpus = {kCardA}});
  ASSERT_TRUE(becomes(kCardA.uuid(), "idle"));
  EXPECT_EQ(daemon->status().devices_size(), 1);
  server.add_tiny(1);
  EXPECT_TRUE(eventually([&] { return device(kCardA.uuid()).units_done() > 0; }));
  // At worst, a hung probe has just begun when the GPU appears.
  EXPECT_LT(ProbePrograms().timeout + Timings().sensors, 25s);
}

TEST_F(Devices, AHungProbeLeavesTheCpuAndThenFindsTheGpu) {
  rig.set({.gpus = {kCardA}, .cuda_status = FakeState::kHang});
  surroundings.probe_programs.timeout = 1s;
  start();
  ASSERT_TRUE(becomes("cpu", "idle"));
  EXPECT_THAT(daemon->status().device_choice(), HasSubstr("did not answer"));
  rig.set({.gpus = {kCardA}});
  EXPECT_TRUE(becomes(kCardA.uuid(), "idle"));
}

TEST_F(Devices, UnlikeCardsBothWorkEachAtItsOwnPace) {
  rig.set({.gpus = {kCardA, kCardB}});
  rig.script(kCardA, "stall");
  rig.script(kCardB, "slow");
  server.add_tiny(30);
  start();
  ASSERT_TRUE(eventually([&] { return device(kCardB.uuid()).units_done() > 0; }));
  rig.script(kCardA, "");
  // Accepted results include the cards' replicas of each other, so it is the units that are
  // counted.
  ASSERT_TRUE(eventually([&] { return server.units("done") == 30; }));
  EXPECT_GT(device(kCardA.uuid()).units_done(), 0);
}

TEST_F(Devices, ALargeCardsMemoryReachesTheServersDatabase) {
  server.add_tiny(1);
  start();
  ASSERT_TRUE(accepts(1));
  const nlohmann::json host = server.json({"hosts"}).at(0);
  EXPECT_EQ(host["memory_bytes"], uint64_t{141} << 30);
  EXPECT_EQ(host["uuid"], kCardA.uuid());
  EXPECT_EQ(host["driver"], "580.65.06");
}

TEST_F(Devices, PreferencesFollowTheUuidWhenTheOrderChanges) {
  settings.preferences.devices = "GPU-2222";
  for (const FakeState& state : {FakeState{{kCardA, kCardB}}, FakeState{{kCardB, kCardA}}}) {
    rig.set(state);
    server.add_tiny(1);
    start();
    ASSERT_TRUE(accepts(1));
    EXPECT_EQ(line->reports.get().back().device().uuid(), kCardB.uuid());
  }
  EXPECT_TRUE(rig.pids(kCardA, "start").empty());
}

TEST_F(Devices, ACheckpointResumesOnAnotherCardWithTheSameResult) {
  rig.set({.gpus = {kCardA, kCardB}});
  settings.preferences.devices = kCardA.uuid();
  server.add_tiny(1);
  start_and_stall(kCardA);
  settings.preferences.devices = kCardB.uuid();
  change_preferences();
  ASSERT_TRUE(becomes(kCardB.uuid(), "idle"));
  kill(rig.pids(kCardA, "stall").back(), SIGKILL);
  ASSERT_TRUE(accepts(1));
  EXPECT_FALSE(rig.pids(kCardB, "resume").empty());

  const UnitRecipe recipe = tiny_recipe(1);
  const PreparedUnit unit = prepare_unit(make_up_unit(recipe, one_signal_of_each_type(recipe)));
  v1::Result undisturbed = search_unit(unit, *make_cpu_engine(1)).value();
  v1::Result resumed;
  ASSERT_TRUE(resumed.ParseFromString(line->reports.get().front().result()));
  EXPECT_GT(resumed.detections_size(), 0);
  EXPECT_EQ(resumed.trace().size(), undisturbed.trace().size());
  resumed.clear_trace();  // The server has audited it, and two devices may round it differently.
  undisturbed.clear_trace();
  EXPECT_EQ(resumed.DebugString(), undisturbed.DebugString());
}

TEST_F(Devices, WaitingForAGpuTakesNoCpu) {
  surroundings.timings = {};
  settings.preferences.checkpoint_seconds = Preferences().checkpoint_seconds;
  server.add_tiny(3);
  start_and_stall(kCardA);
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(1s);
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 10);
}

TEST_F(Devices, AKilledWorkerIsRestartedAndProvenAgain) {
  server.add_tiny(1);
  start_and_stall(kCardA);
  kill(rig.pids(kCardA, "stall").back(), SIGKILL);
  rig.script(kCardA, "");
  ASSERT_TRUE(accepts(1));
  EXPECT_EQ(device(kCardA.uuid()).failures(), 1);
  EXPECT_EQ(known_answer_runs, 2);
  EXPECT_EQ(rig.pids(kCardA, "resume").size(), 1);
}

TEST_F(Devices, AHungCardIsKilledAndBenchedWhileTheOtherGoesOn) {
  rig.set({.gpus = {kCardA, kCardB}});
  rig.script(kCardA, "stall");
  rig.script(kCardB, "stall");
  surroundings.open_searcher = [this](const Device& card) {
    return open_worker_searcher(
        {rig.programs().worker, {"--gpu", card.id}, card.id == kCardA.uuid() ? 1s : 120s});
  };
  server.add_tiny(6);
  start();
  ASSERT_TRUE(becomes(kCardA.uuid(), "benched"));
  EXPECT_EQ(device(kCardA.uuid()).failures(), 3);
  EXPECT_THAT(device(kCardA.uuid()).wait_reason(), HasSubstr("next try in 5 min"));
  for (const int pid : rig.pids(kCardA, "start")) {
    EXPECT_TRUE(eventually([&] { return !is_alive(pid); }));
  }
  rig.script(kCardB, "");
  ASSERT_TRUE(accepts(6));
  EXPECT_EQ(device(kCardB.uuid()).failures(), 0);
  EXPECT_EQ(device("cpu").state(), "");
}

TEST_F(Devices, TheCpuStandsInForABenchedCardUntilItIsWell) {
  rig.script(kCardA, "refuse");
  surroundings.timings.first_quarantine = surroundings.timings.longest_quarantine = Duration(0.3);
  server.add_tiny(2);
  start();
  ASSERT_TRUE(accepts(2));
  EXPECT_THAT(daemon->status().device_choice(), HasSubstr("benched"));
  ASSERT_TRUE(eventually([&] { return device(kCardA.uuid()).failures() >= 5; }));
  EXPECT_EQ(logged("out of memory"), 3);
  rig.script(kCardA, "");
  EXPECT_TRUE(becomes(kCardA.uuid(), "idle"));
  EXPECT_TRUE(becomes("cpu", ""));
}

TEST_F(Devices, OpenClStandsInForABenchedCudaWorkerUntilThatIsWell) {
  const std::string twin = "OCL" + kCardA.uuid().substr(3);
  rig.add_opencl_driver("nvidia",
                        {"NVIDIA CUDA", {{.name = kCardA.name, .vendor = "NVIDIA", .bus = 1}}});
  rig.script(kCardA, "refuse");
  server.add_tiny(1);
  start();
  ASSERT_TRUE(accepts(1));
  EXPECT_EQ(device(twin).units_done(), 1);
  EXPECT_EQ(device("cpu").state(), "");
  rig.script(kCardA, "");
  daemon->resume();
  EXPECT_TRUE(becomes(twin, ""));
}

TEST_F(Devices, AWrongResultIsCaughtBeforeItIsSent) {
  rig.script(kCardA, "wrong");
  server.add_tiny(2);
  start();
  ASSERT_TRUE(accepts(2));
  EXPECT_EQ(device(kCardA.uuid()).state(), "benched");
  EXPECT_THAT(device(kCardA.uuid()).wait_reason(), HasSubstr("our own audit"));
  for (const auto& report : line->reports.get()) EXPECT_EQ(report.device().uuid(), "cpu");
  EXPECT_EQ(daemon->status().rejected_results(), 0);
}

TEST_F(Devices, AUnitThatCrashesTheWorkerGoesBackAndBenchesNothing) {
  rig.script(kCardA, "crash");
  settings.preferences.devices = "gpu";
  server.add_tiny(1);
  start();
  EXPECT_TRUE(eventually([&] {
    return std::ranges::any_of(line->syncs.get(), [](const v1::SyncRequest& sync) {
      return sync.returned_size() == 1 &&
             sync.returned(0).cause() == v1::ReturnedLease::DEVICE_ERROR;
    });
  }));
  rig.script(kCardA, "");
  server.add_tiny(1);
  ASSERT_TRUE(accepts(1));
  EXPECT_EQ(logged("benched"), 0);
}

TEST_F(Devices, ResumeEndsABench) {
  rig.script(kCardA, "refuse");
  start();
  ASSERT_TRUE(becomes(kCardA.uuid(), "benched"));
  rig.script(kCardA, "");
  daemon->resume();
  EXPECT_TRUE(becomes(kCardA.uuid(), "idle"));
}

TEST_F(Devices, TheKnownAnswerIsAskedAtFirstAndAfterADriverChange) {
  for (int run = 0; run < 2; ++run) {
    start();
    ASSERT_TRUE(becomes(kCardA.uuid(), "idle"));
    EXPECT_EQ(known_answer_runs, 1);
  }
  rig.set({.gpus = {kCardA}, .version = "590.44.01"});
  system.write("proc/driver/nvidia/version", "590.44.01");
  EXPECT_TRUE(eventually([&] { return known_answer_runs == 2; }));
}

TEST_F(Devices, ACardThatFailsTheKnownAnswerGetsNoWork) {
  surroundings.check_device = [](const Device&, const OpenSearcher& open) {
    check_known_answer(cpu_device({}, 1), open);
  };
  settings.preferences.devices = "gpu";
  settings.exit_when_idle = true;
  server.add_tiny(1);
  for (const auto& [script, cause] :
       {std::pair("blind", "missed the"), {"wrong", "known-answer unit wrong"}}) {
    rig.script(kCardA, script);
    start();
    ASSERT_TRUE(eventually([&] { return daemon->ending().has_value(); }));
    EXPECT_TRUE(daemon->ending()->failed);
    EXPECT_THAT(daemon->ending()->reason, HasSubstr(cause));
  }
  EXPECT_TRUE(line->leases.get().empty());
}

TEST_F(Devices, TenSleepsCostNoPenalty) {
  server.add_tiny(1);
  start_and_stall(kCardA);
  for (size_t sleep = 1; sleep <= 10; ++sleep) {
    ++slept_h;
    kill(rig.pids(kCardA, "stall").back(), SIGKILL);
    ASSERT_TRUE(eventually([&] { return rig.pids(kCardA, "stall").size() > sleep; }));
  }
  rig.script(kCardA, "");
  ASSERT_TRUE(accepts(1));
  EXPECT_EQ(device(kCardA.uuid()).failures(), 0);
  EXPECT_EQ(line->leases.get().size(), 1);
  EXPECT_EQ(server.json({"hosts"}).at(0)["strikes"], 0);
}

TEST_F(Devices, OnlyTheHotCardRestsUntilItHasCooled) {
  const auto heat = [&](int celsius) {
    rig.set({.gpus = {{.temperature_c = celsius}, kCardB}});
    return eventually([&] { return device(kCardA.uuid()).temperature_c() == celsius; });
  };
  rig.set({.gpus = {kCardA, kCardB}});
  start();
  ASSERT_TRUE(heat(83));
  ASSERT_TRUE(becomes(kCardA.uuid(), "resting"));
  ASSERT_TRUE(heat(78));
  server.add_tiny(2);
  ASSERT_TRUE(accepts(2));
  EXPECT_EQ(device(kCardA.uuid()).units_done(), 0);
  EXPECT_EQ(device(kCardA.uuid()).wait_reason(), "reached 83 C, and cools to 75 C");
  ASSERT_TRUE(heat(75));
  EXPECT_TRUE(eventually([&] { return device(kCardA.uuid()).state() != "resting"; }));
}

TEST_F(Devices, APauseEndsTheWorkerAndLosesNothing) {
  rig.script(kCardA, "slow");
  server.add_tiny(3);
  start();
  ASSERT_TRUE(becomes(kCardA.uuid(), "working"));
  daemon->pause();
  ASSERT_TRUE(eventually([&] { return !is_alive(rig.pids(kCardA, "start").back()); }, 5s));
  ASSERT_TRUE(becomes(kCardA.uuid(), "resting"));
  EXPECT_EQ(device(kCardA.uuid()).wait_reason(), "paused");
  daemon->resume();
  ASSERT_TRUE(accepts(3));
  EXPECT_EQ(line->downloads, 3);
  EXPECT_EQ(device(kCardA.uuid()).failures(), 0);
}

TEST_F(Devices, APauseEndsEvenAStuckWorker) {
  server.add_tiny(1);
  start_and_stall(kCardA);
  daemon->pause();
  ASSERT_TRUE(eventually([&] { return !is_alive(rig.pids(kCardA, "stall").back()); }, 5s));
  rig.script(kCardA, "");
  daemon->resume();
  ASSERT_TRUE(accepts(1));
  EXPECT_EQ(device(kCardA.uuid()).failures(), 0);
  EXPECT_EQ(rig.pids(kCardA, "resume").size(), 1);
}

TEST_F(Devices, ItRestsOnBatteryAndForAGame) {
  const auto rests_for = [&](const char* reason) {
    return eventually([&] { return device(kCardA.uuid()).wait_reason() == reason; });
  };
  system.write("sys/class/power_supply/BAT0/type", "Battery\n");
  system.write("sys/class/power_supply/BAT0/status", "Discharging\n");
  start();
  EXPECT_TRUE(rests_for("on battery"));
  system.write("sys/class/power_supply/AC/online", "1\n");
  EXPECT_TRUE(becomes(kCardA.uuid(), "idle"));
  rig.set({.gpus = {{.game_pid = 77}}});
  EXPECT_TRUE(rests_for("another program is using this GPU"));
  rig.set({.gpus = {kCardA}});
  EXPECT_TRUE(becomes(kCardA.uuid(), "idle"));
}

TEST_F(Devices, AnAmdCardWorksAndRestsForHeatAndForAGame) {
  const auto set = [&](const std::string& sensor, const std::string& value) {
    const std::string file = "sys/bus/pci/devices/0000:07:00.0/" + sensor;
    rename(rig.system().write(file + ".next", value), rig.system() / file);
  };
  const auto card = [&] {
    const v1::ClientStatus status = daemon->status();
    return status.devices().empty() ? v1::DeviceStatus() : status.devices(0);
  };
  const auto rests_for = [&](const char* reason) {
    return eventually([&] { return card().wait_reason() == reason; });
  };
  rig.set({});
  rig.add_opencl_driver("rocm",
                        {"AMD Accelerated Parallel Processing", {{.name = "Radeon", .bus = 7}}});
  set("hwmon/hwmon0/temp1_input", "90000");
  set("gpu_busy_percent", "99");
  start();
  ASSERT_TRUE(rests_for("reached 83 C, and cools to 75 C"));
  set("hwmon/hwmon0/temp1_input", "60000");
  ASSERT_TRUE(rests_for("another program is using this GPU"));
  set("gpu_busy_percent", "3");
  server.add_tiny(1);
  ASSERT_TRUE(accepts(1));
  EXPECT_EQ(card().vendor(), "AMD");
  EXPECT_EQ(card().back_end(), "opencl");
  const auto board = server.json({"leaderboard", "--by", "device"});
  EXPECT_EQ(board.at(0).at("name"), "Radeon (OpenCL)");
  EXPECT_EQ(board.at(0).at("vendor"), "AMD");
  EXPECT_EQ(board.at(0).at("back_end"), "opencl");
}

TEST_F(Devices, ATimeShareMakesRestsThatAReloadEnds) {
  rig.script(kCardA, "slow");
  settings.preferences.time_share_percent = 1;
  server.add_tiny(8);
  start();
  ASSERT_TRUE(eventually(
      [&] { return device(kCardA.uuid()).wait_reason() == "keeps to its share of time"; }));
  EXPECT_LT(device(kCardA.uuid()).units_done(), 8);
  rig.script(kCardA, "");
  settings.preferences.time_share_percent = 100;
  change_preferences();
  EXPECT_TRUE(accepts(8));
}

TEST_F(Devices, TwoWorkersShareOneCard) {
  settings.preferences.devices = kCardA.uuid() + "," + kCardA.uuid();
  server.add_tiny(4);
  start_and_stall(kCardA);
  ASSERT_TRUE(eventually([&] { return rig.pids(kCardA, "stall").size() == 2; }));
  EXPECT_NE(device(kCardA.uuid(), 1).unit(), device(kCardA.uuid(), 2).unit());
  rig.script(kCardA, "");
  EXPECT_TRUE(accepts(4));
}

// The CPU here never gets through a unit, and holds the first that it is given.
TEST_F(Devices, TheGpuNeverWaitsForTheCpuBesideIt) {
  // Started here, because at idle priority a loaded machine would starve it.
  auto cpu = std::make_shared<std::unique_ptr<Searcher>>(
      open_worker_searcher({rig.programs().worker, {"--gpu", kCardB.uuid()}, 120s}));
  auto cpu_policy = std::make_shared<std::atomic<int>>(-1);
  surroundings.open_searcher = [=, open_gpu = surroundings.open_searcher](const Device& device) {
    if (device.is_gpu()) return open_gpu(device);
    *cpu_policy = sched_getscheduler(0);
    return std::move(*cpu);
  };
  settings.preferences.devices = "gpu,cpu";
  rig.script(kCardB, "stall");
  server.add_tiny(6);
  start_and_stall(kCardA);
  ASSERT_TRUE(eventually([&] { return !rig.pids(kCardB, "stall").empty(); }));
  rig.script(kCardA, "");
  EXPECT_TRUE(accepts(6));
  EXPECT_EQ(device("cpu").units_done(), 0);
  EXPECT_EQ(*cpu_policy, SCHED_IDLE);
}

}  // namespace
}  // namespace chirpgrid
