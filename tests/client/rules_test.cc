// The client's rules that need no daemon.

#include <gmock/gmock.h>

#include <ctime>

#include "client/daemon/rules.h"
#include "client/net/server.h"
#include "client/state/traffic_meter.h"
#include "client/state/work_queue.h"
#include "common/crypto.h"
#include "common/durations.h"
#include "tests/support/temp_folder.h"

namespace chirpgrid {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// 1 is a Monday.
std::chrono::system_clock::time_point local_time(int day, int hour, int minute = 0) {
  std::tm time{};
  time.tm_year = 124;
  time.tm_mday = day;
  time.tm_hour = hour;
  time.tm_min = minute;
  time.tm_isdst = -1;
  return std::chrono::system_clock::from_time_t(std::mktime(&time));
}

TEST(WeekHours, ASpanPastMidnightBelongsToItsFirstDay) {
  const WeekHours hours({"mon-fri 22:00-07:00", "Sunday"});
  EXPECT_FALSE(hours.contains(local_time(1, 6)));
  EXPECT_FALSE(hours.contains(local_time(1, 21, 59)));
  EXPECT_TRUE(hours.contains(local_time(1, 22)));
  EXPECT_TRUE(hours.contains(local_time(6, 6, 59)));
  EXPECT_FALSE(hours.contains(local_time(6, 7)));
  EXPECT_TRUE(hours.contains(local_time(7, 23, 59)));
  EXPECT_TRUE(WeekHours({"sat-mon 9:00-24:00"}).contains(local_time(1, 23, 59)));
  EXPECT_TRUE(WeekHours({"sat 23:00-01:00"}).contains(local_time(7, 0, 30)));
  for (const char* wrong :
       {"", "mo", "mon tue", "25:00-26:00", "9:00", "9-17", "mon-", "9:00-9:60"}) {
    EXPECT_THROW(WeekHours(std::vector<std::string>{wrong}), std::invalid_argument) << wrong;
  }
}

TEST(WeekHours, R27TheTimesHoldOnEveryDayOfAList) {
  for (const char* text : {"wed,fri 22:00-23:00", "Wed, Fri 22:00-23:00", "22:00-23:00 wed,fri",
                           "wed 22:00-23:00,fri 22:00-23:00", "wed,fri 1:00-2:00,22:00-23:00"}) {
    const WeekHours hours(std::vector<std::string>{text});
    for (int day = 1; day <= 7; ++day) {
      EXPECT_EQ(hours.contains(local_time(day, 22, 30)), day == 3 || day == 5) << text;
      EXPECT_FALSE(hours.contains(local_time(day, 12))) << text;
    }
  }
  for (const char* text : {"mon-fri 22:00-07:00,sat-sun", "sat-sun; mon-fri 22:00-07:00"}) {
    const WeekHours hours(std::vector<std::string>{text});
    EXPECT_TRUE(hours.contains(local_time(6, 12))) << text;
    EXPECT_FALSE(hours.contains(local_time(5, 12))) << text;
  }
  for (const char* wrong : {"wed,fri, 22:00-23:00", "wed,", "wed,,fri", ";"}) {
    EXPECT_THROW(WeekHours(std::vector<std::string>{wrong}), std::invalid_argument) << wrong;
  }
}

TEST(WeekHours, R27TheyFollowAChangeOfTimeZone) {
  const auto monday_noon_utc = std::chrono::system_clock::from_time_t(1704110400);
  const WeekHours hours({"mon 12:00-13:00"});
  setenv("TZ", "UTC0", 1);
  EXPECT_TRUE(hours.contains(monday_noon_utc));
  setenv("TZ", "JST-9", 1);
  EXPECT_FALSE(hours.contains(monday_noon_utc));
  EXPECT_TRUE(hours.contains(monday_noon_utc - 9h));
  unsetenv("TZ");
}

TEST(Durations, AreReadWithTheirUnits) {
  for (const char* text : {"1.5h", "90m", "90 min", "1h30m", "1 Hour 30 minutes", "5400s"}) {
    EXPECT_EQ(parse_duration(text), 90min) << text;
  }
  EXPECT_EQ(parse_duration("2 days"), 48h);
  for (const char* wrong : {"", "2", "h", "0h", "-1h", "2h30", "1 month", "1,5h", "infh", "2ms"}) {
    EXPECT_THROW(parse_duration(wrong), std::invalid_argument) << wrong;
  }
}

Device device_with(const std::string& id, std::vector<std::string> analyses = {}) {
  Device device;
  device.id = id;
  device.analyses = std::move(analyses);
  return device;
}

TEST(WorkQueue, AGpuTakesOverOnlyUnitsOfItsOwnAnalyses) {
  const TempFolder root;
  StateStore store(root.path());
  const SampleFolder samples(root / "samples");
  Wakeup wakeup;
  WorkQueue queue(store, samples, wakeup);
  v1::Lease lease;
  lease.set_id(1);
  lease.set_device_uuid("cpu");
  lease.mutable_unit()->mutable_narrowband()->set_version(1);
  queue.add(lease);
  queue.downloaded(1);
  queue.set_active_devices({"cpu", "able", "unable"});
  EXPECT_FALSE(queue.claim(device_with("unable", {"other"}), WorkQueue::Need::kNow));
  EXPECT_TRUE(queue.claim(device_with("able", {"narrowband"}), WorkQueue::Need::kNow));
}

TEST(WorkQueue, ADeviceKeepsToOneAnalysisWhileThatHasUnits) {
  const TempFolder root;
  StateStore store(root.path());
  const SampleFolder samples(root / "samples");
  Wakeup wakeup;
  WorkQueue queue(store, samples, wakeup);
  for (uint64_t id = 1; id <= 4; ++id) {
    v1::Lease lease;
    lease.set_id(id);
    lease.set_device_uuid("cpu");
    if (id % 2 == 1) {
      lease.mutable_unit()->mutable_narrowband()->set_version(1);
    } else {
      lease.mutable_unit()->mutable_settings()->set_type_url("other");
    }
    queue.add(lease);
    queue.downloaded(id);
  }
  const Device cpu = device_with("cpu", {"narrowband"});
  for (const uint64_t id : {1, 3, 2, 4})
    EXPECT_EQ(queue.claim(cpu, WorkQueue::Need::kNext).value().claim.lease_id, id);
}

TEST(WorkQueue, ADeviceLeavesItsOwnReplicaAloneAndHandsItBackIfNoOtherIsLeft) {
  const TempFolder root;
  StateStore store(root.path());
  const SampleFolder samples(root / "samples");
  Wakeup wakeup;
  WorkQueue queue(store, samples, wakeup);
  v1::Lease replica;
  replica.set_id(1);
  replica.set_device_uuid("second");
  replica.add_barred_devices("first");
  queue.add(replica);
  queue.downloaded(1);
  queue.set_active_devices({"first", "second"});
  EXPECT_FALSE(queue.claim(device_with("first"), WorkQueue::Need::kNow));
  queue.release(queue.claim(device_with("second"), WorkQueue::Need::kNow).value().claim);
  queue.set_active_devices({"first"});
  EXPECT_FALSE(queue.claim(device_with("first"), WorkQueue::Need::kNow));
  v1::SyncRequest request;
  queue.describe(request);
  EXPECT_EQ(request.returned().at(0).cause(), v1::ReturnedLease::HANDED_BACK);
}

TEST(SampleFolder, ClearsOnlyWhatTheClientLeft) {
  TempFolder root;
  const auto kept = {root.write("lease-1", ""), root.write("release-notes.txt", ""),
                     root.write("lease-2.pdf", ""), root.write(".mine.tmp", "")};
  const auto stale = {root.write("lease-2", ""), root.write(".0123456789abcdef.tmp", "")};
  SampleFolder(root.path()).erase_all_but({1});
  for (const auto& file : kept) EXPECT_TRUE(std::filesystem::exists(file)) << file;
  for (const auto& file : stale) EXPECT_FALSE(std::filesystem::exists(file)) << file;
}

TEST(RestRules, FollowThePreferences) {
  Preferences preferences;
  bool hot = false;
  RestConditions conditions;
  conditions.date = local_time(1, 12);
  EXPECT_EQ(reason_to_rest(preferences, conditions, hot), "");
  conditions.on_battery = conditions.wanted_by_others = true;
  EXPECT_EQ(reason_to_rest(preferences, conditions, hot), "on battery");
  preferences.rest_on_battery = preferences.yield_to_programs = false;
  EXPECT_EQ(reason_to_rest(preferences, conditions, hot), "");
  preferences.hours = WeekHours({"tue"});
  EXPECT_THAT(reason_to_rest(preferences, conditions, hot), HasSubstr("hours"));
  preferences.hours = {};
  hot = true;  // It stays so while its temperature is unknown.
  EXPECT_THAT(reason_to_rest(preferences, conditions, hot), HasSubstr("cools"));
  EXPECT_EQ(rest_for_time_share(1s, 25), 3s);
  EXPECT_EQ(rest_for_time_share(1s, 100), 0s);
}

TEST(RestRules, TellAGameOrAJobFromADesktopAndFromOurselves) {
  const auto working = [](const std::vector<GpuProcess>& processes, const std::set<int>& ours) {
    return others_are_working(processes, ours);
  };
  const GpuProcess worker{10, false, 500 << 20, 99};
  EXPECT_FALSE(working({worker, {11, true, 200 << 20, 3}, {12, true, 200 << 20, {}}}, {10}));
  EXPECT_TRUE(working({worker, {11, true, 200 << 20, 60}}, {10}));
  EXPECT_TRUE(working({worker, {11, false, 200 << 20, {}}}, {10}));
  EXPECT_FALSE(working({worker, {11, false, 200 << 20, 0}}, {10}));
  // In a container, where we know our worker as 7.
  EXPECT_FALSE(working({worker}, {7}));
  EXPECT_TRUE(working({worker, {11, false, {}, 40}}, {7}));
}

RunnerView measured_worker(const std::string& id, double units_per_s) {
  RunnerView view{.slot = {},
                  .state = RunnerView::State::kWorking,
                  .proven = true,
                  .units_per_s = units_per_s,
                  .units_done = 1};
  view.slot.device.id = id;
  return view;
}

TEST(RestRules, TheCpuWorksBesideSlowGpusButNotFastOnes) {
  const auto pays = [](double cpu_units_per_s, double gpu_units_per_s, RunnerView::State state) {
    std::vector workers{measured_worker("cpu", cpu_units_per_s),
                        measured_worker("GPU-1", gpu_units_per_s)};
    workers[1].state = state;
    return rest_beside_gpus(workers).reason.empty();
  };
  EXPECT_TRUE(pays(1.0 / 150, 1.0 / 20, RunnerView::State::kWorking));
  EXPECT_FALSE(pays(1.0 / 70, 1.0 / 2, RunnerView::State::kWorking));
  EXPECT_TRUE(pays(1.0 / 70, 1.0 / 2, RunnerView::State::kResting));
  EXPECT_TRUE(pays(0, 1.0 / 2, RunnerView::State::kWorking)) << "it has not been timed yet";
  EXPECT_FALSE(pays(0, 0, RunnerView::State::kStarting));
}

TEST(RestRules, AnIntegratedGpuRestsIfItCostsTheOthersMoreThanItAdds) {
  const auto works_beside = [](const std::string& id, double units_per_s) {
    std::vector workers{measured_worker("OCL-1", 1.0 / 100), measured_worker(id, units_per_s)};
    workers[0].slot.device.type = Device::Type::kIntegrated;
    return rest_of_integrated_gpu(workers[0].slot.device, workers).reason.empty();
  };
  EXPECT_TRUE(works_beside("GPU-1", 1.0 / 20));
  EXPECT_FALSE(works_beside("GPU-1", 1.0 / 2));
  EXPECT_TRUE(works_beside("cpu", 1.0 / 70));
  EXPECT_FALSE(works_beside("cpu", 1.0 / 10));
}

TEST(RestRules, AnotherUsersGameShowsByItsMemoryAndThenByItsLoad) {
  uint64_t quiet_bytes = 0;
  const auto seen = [&](const std::set<int>& workers, double load_percent, uint64_t used_mib) {
    GpuSensors sensors;
    sensors.load_percent = load_percent;
    sensors.memory_used_bytes = used_mib << 20;
    for (const int pid : workers) sensors.processes.push_back({pid, true, uint64_t{1500} << 20, 0});
    return unlisted_programs_are_working(sensors, workers, quiet_bytes);
  };
  EXPECT_FALSE(seen({}, 5, 2000)) << "a desktop";
  EXPECT_FALSE(seen({7}, 100, 3700)) << "our worker, and another window";
  EXPECT_TRUE(seen({7}, 100, 7000));
  EXPECT_TRUE(seen({}, 95, 5500));
  EXPECT_FALSE(seen({}, 5, 5500)) << "the game is paused";
  EXPECT_FALSE(seen({7}, 100, 7000));
}

TEST(FetchRules, FillTheBufferAtEachDevicesPace) {
  std::vector workers{measured_worker("fast", 0.1), measured_worker("slow", 0.001),
                      measured_worker("new", 50)};
  workers[2].units_done = 0;
  QueueSummary queue;
  queue.unsearched_by_device["fast"] = 20;
  const FetchPlan plan = plan_fetch(workers, queue, {}, {});
  EXPECT_EQ(plan.wanted, (std::map<std::string, uint32_t>{{"fast", 162}, {"new", 2}, {"slow", 3}}));
  EXPECT_EQ(plan.limit, "");
}

TEST(FetchRules, ShareATightDiskLimit) {
  const std::vector workers{measured_worker("a", 1), measured_worker("b", 1)};
  Preferences preferences;
  preferences.max_disk_mb = 10;
  QueueSummary queue;
  FetchBudget budget;
  budget.unit_bytes = 1'000'000;
  EXPECT_EQ(plan_fetch(workers, queue, preferences, budget).wanted,
            (std::map<std::string, uint32_t>{{"a", 5}, {"b", 5}}));
  queue.disk_bytes = 9'500'000;
  EXPECT_THAT(plan_fetch(workers, queue, preferences, budget).limit, HasSubstr("max_disk_mb"));
}

TEST(FetchRules, R29TheDefaultLimitCountsOnlyTheInternetAndSaysWhatItCosts) {
  const std::vector workers{measured_worker("fast", 20'000 / 86400.0)};
  Preferences preferences;
  FetchBudget budget{1'000'000, {.bytes = 9'000'000'000, .internet_bytes = 0, .day_left = 18h}};
  const auto limit = [&] { return plan_fetch(workers, {}, preferences, budget).limit; };
  EXPECT_EQ(limit(), "");
  budget.traffic.internet_bytes = 5'000'000'000;
  EXPECT_THAT(limit(), testing::ContainsRegex("again in 18.0 h.* 20000 MB .* costs 75% "));
  budget.server_is_local = true;  // So it was mirrors that used it up.
  EXPECT_EQ(limit(), "");
  EXPECT_FALSE(may_use_mirrors(preferences, budget));
  preferences.daily_traffic_mb = 8000;
  EXPECT_THAT(limit(), HasSubstr("8000 MB"));
}

TEST(FetchRules, TrafficIsShortWhileItRunsAheadOfTheDay) {
  const std::vector workers{measured_worker("a", 0)};
  Preferences preferences;
  FetchBudget budget{1'000'000, {.bytes = 1'300'000'000, .internet_bytes = 0, .day_left = 18h}};
  const auto is_short = [&] {
    return plan_fetch(workers, {}, preferences, budget).short_of_traffic;
  };
  EXPECT_FALSE(is_short());
  budget.traffic.internet_bytes = 1'500'000'000;
  EXPECT_TRUE(is_short());
  budget.traffic.day_left = 17h;
  EXPECT_FALSE(is_short());
  preferences.daily_traffic_mb = INFINITY;
  EXPECT_FALSE(is_short());
  preferences.daily_traffic_mb = 20;
  budget.traffic = {.day_left = 24h};
  EXPECT_TRUE(is_short()) << "its first two units take over an hour's share";
}

TEST(SampleFolder, KeepsTheNewestSamplesWithinItsRoomUntilItEnds) {
  const TempFolder root;
  std::optional<SampleFolder> folder(root / "samples");
  const Instant start = instant_now();
  const auto hash_of = [](char part) { return from_hex(sha256_hex(std::string(100, part))); };
  for (const char part : {'a', 'b', 'c', 'c'}) {
    v1::Lease lease;
    lease.set_id(part);
    lease.set_samples_sha256(hash_of(part));
    folder->write(lease.id(), std::string(100, part));
    folder->keep(lease, start + std::chrono::seconds(part));
    folder->erase(lease.id());
  }
  EXPECT_EQ(folder->kept_bytes(), 300);
  folder->trim_kept(250, start);
  EXPECT_EQ(folder->read_kept(hash_of('a')), std::nullopt);
  EXPECT_EQ(folder->read_kept(hash_of('b')), std::string(100, 'b'));
  folder->trim_kept(250, start + std::chrono::seconds('c'));
  EXPECT_EQ(folder->kept_bytes(), 100);
  folder.reset();
  EXPECT_TRUE(std::filesystem::is_empty(root / "samples"));
}

TEST(FetchRules, GiveBackWhatAGoneDeviceLeftAndNoOtherCanUse) {
  QueueSummary queue;
  queue.unsearched_by_device["gone"] = 100;
  const FetchPlan plan = plan_fetch(std::vector{measured_worker("cpu", 0)}, queue, {}, {});
  EXPECT_TRUE(plan.wanted.empty());
  EXPECT_EQ(plan.surplus, 98);
}

TEST(FetchRules, AFleetReturnsWithinTenMinutesAndSpreadOut) {
  std::mt19937 random(1);
  EXPECT_LE(retry_wait(1, {}, random), 1s);
  std::map<int, int> by_minute;
  for (int host = 0; host < 1000; ++host)
    ++by_minute[static_cast<int>(retry_wait(5000, {}, random) / 1min)];
  EXPECT_LT(by_minute.rbegin()->first, 10);
  for (const auto& [minute, hosts] : by_minute) EXPECT_LT(hosts, 200) << minute;
}

TEST(TrafficMeter, TurnsTheDayAfter24HoursWhateverTheDate) {
  const TempFolder folder;
  StateStore store(folder.path());
  const Instant start = instant_now();
  const auto date = local_time(1, 0);
  TrafficMeter meter(store, start, date);
  meter.add(100, 70, start, date);
  meter.add(20, 0, start + 1h, date + 1000h);
  EXPECT_EQ(meter.today(start + 23h).bytes, 120);
  EXPECT_EQ(meter.today(start + 23h).day_left, 1h);
  EXPECT_EQ(TrafficMeter(store, start, date + 1022h).today(start).bytes, 120);
  EXPECT_EQ(TrafficMeter(store, start, date + 1022h).today(start).internet_bytes, 50);
  EXPECT_EQ(TrafficMeter(store, start, date + 1024h).today(start).bytes, 0);
  EXPECT_EQ(meter.today(start + 25h).bytes, 0);
}

TEST(StateStore, RefusesAFileFromANewerVersion) {
  const TempFolder folder;
  EXPECT_NO_THROW(StateStore{folder.path()});
  sqlite::Database(folder / "state.sqlite").execute("PRAGMA user_version = 99");
  EXPECT_ANY_THROW(StateStore{folder.path()});
  EXPECT_FALSE(exists(folder / "state.sqlite.damaged"));
}

TEST(JoinAddress, TellsLoopbackAndPins) {
  for (const char* local : {"localhost:1", "127.0.0.2:50051", "[::1]:9"})
    EXPECT_TRUE(JoinAddress(local).is_loopback()) << local;
  for (const char* far : {"127.example.org:1", "192.0.2.1:1", "[2001:db8::1]:9"})
    EXPECT_FALSE(JoinAddress(far).is_loopback()) << far;
  const JoinAddress pinned("Grid.example.org:443#sha256=" + std::string(64, 'A'));
  EXPECT_EQ(pinned.target(), "grid.example.org:443");
  EXPECT_TRUE(pinned.is_same_server(JoinAddress("192.0.2.1:1#sha256=" + std::string(64, 'a'))));
  EXPECT_FALSE(
      pinned.is_same_server(JoinAddress("grid.example.org:443#sha256=" + std::string(64, 'b'))));
  for (const char* wrong : {"", "host", ":1", "host:0", "host:65536", "host:1#sha256=ab",
                            "http://host:1", "unix:/x:1"}) {
    EXPECT_THROW(JoinAddress{wrong}, std::invalid_argument) << wrong;
  }
}

}  // namespace
}  // namespace chirpgrid
