// The daemon and its server, over a line and a disk that fail.

#include <sys/resource.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <set>

#include "common/files.h"
#include "tests/client/daemon_fixture.h"

namespace chirpgrid {
namespace {

using testing::Contains;
using testing::HasSubstr;

class Link : public DaemonTest {
 protected:
  bool waits_for(const std::string& text) {
    return eventually(
        [&] { return testing::Matches(Contains(HasSubstr(text)))(daemon->status().waits()); });
  }

  void expect_credited_once(int units) {
    EXPECT_EQ(server.units("done"), units);
    EXPECT_EQ(server.json({"leaderboard"}).at(0)["units"], units);
  }

  void stop_with_an_unsent_result() {
    server.add_tiny(1);
    line->reports_to_refuse = 1'000'000;
    start();
    ASSERT_TRUE(waits_for("the disk is full"));
    EXPECT_EQ(daemon->status().unsent_results(), 1);
    daemon.reset();
    line->reports_to_refuse = 0;
  }
};

TEST_F(Link, AHundredLostRepliesBringTheSameTwoUnits) {
  line->registers_to_lose = 3;
  line->syncs_to_lose = 100;
  server.add_tiny(10);
  start_and_stall(kCardA);
  const std::vector<uint64_t> leases = line->leases.get();
  EXPECT_GT(leases.size(), 100);
  EXPECT_EQ(std::set(leases.begin(), leases.end()).size(), 2);
  EXPECT_EQ(server.units("leased"), 2);
  EXPECT_EQ(server.hosts(), 1);
  EXPECT_LE(logged("the reply was lost"), 2);  // For joining, and for the leases.

  line->reports_to_lose = 5;
  rig.script(kCardA, "");
  ASSERT_TRUE(accepts(10));
  expect_credited_once(10);
  EXPECT_EQ(logged("; accepted, credit"), 10);
}

TEST_F(Link, ItAsksForTwoUnitsAtFirstAndMoreOnceMeasured) {
  server.add_tiny(8);
  start_and_stall(kCardA);
  const auto most_wanted = [&] {
    uint32_t most = 0;
    for (const auto& sync : line->syncs.get())
      most = std::max(most, sync.devices(0).wanted_units());
    return most;
  };
  EXPECT_EQ(most_wanted(), 2);
  rig.script(kCardA, "");
  ASSERT_TRUE(accepts(8));
  EXPECT_GT(most_wanted(), 2);
}

TEST_F(Link, ItWorksThroughAnOutageAndSaysWhyItWaits) {
  server.add_tiny(2);
  start_and_stall(kCardA);
  ASSERT_TRUE(eventually([&] { return folder_entries(data / "samples", "lease-").size() == 2; }));
  server.kill();
  rig.script(kCardA, "");
  ASSERT_TRUE(eventually([&] { return daemon->status().unsent_results() == 2; }));
  EXPECT_TRUE(waits_for("cannot reach " + server.address));
  EXPECT_TRUE(waits_for("next try in"));
  ASSERT_TRUE(becomes(kCardA.uuid(), "idle"));
  EXPECT_THAT(device(kCardA.uuid()).wait_reason(), HasSubstr("cannot reach"));
  server.restart();
  ASSERT_TRUE(accepts(2));
  EXPECT_LE(logged("cannot reach"), 4);
  EXPECT_TRUE(eventually([&] { return daemon->status().waits().empty(); }));
}

TEST_F(Link, AResultOutlastsAFullServerAndARestart) {
  stop_with_an_unsent_result();
  EXPECT_EQ(logged("the disk is full"), 1);
  rig.script(kCardA, "refuse");
  settings.preferences.devices = "gpu";
  start();
  ASSERT_TRUE(accepts(1));
  expect_credited_once(1);
}

TEST_F(Link, AFullDiskLosesNothing) {
  server.add_tiny(3);
  start_and_stall(kCardA);
  ASSERT_TRUE(eventually([&] { return folder_entries(data / "samples", "lease-").size() == 2; }));
  rig.script(kCardA, "slow");
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full{0, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &full);
  const bool went_on = accepts(2) && waits_for("saving: ") && waits_for("download: ");
  setrlimit(RLIMIT_FSIZE, &usual);
  ASSERT_TRUE(went_on);
  ASSERT_TRUE(accepts(3));
  EXPECT_TRUE(eventually([&] { return daemon->status().waits().empty(); }));
  expect_credited_once(3);
}

TEST_F(Link, AFileCutShortCostsNeitherIdentityNorCredit) {
  int units = 0;
  for (const auto& [file, share] : {std::pair("state.sqlite", 0.0),
                                    {"state.sqlite", 0.001},
                                    {"state.sqlite", 0.5},
                                    {"state.sqlite", 0.99},
                                    {"identity", 0.5}}) {
    SCOPED_TRACE(testing::Message() << file << " cut to " << share);
    stop_with_an_unsent_result();
    resize_file(data / file,
                static_cast<uintmax_t>(share * static_cast<double>(file_size(data / file))));
    start();
    ASSERT_TRUE(accepts(1));
    daemon.reset();
    expect_credited_once(++units);
    EXPECT_EQ(server.hosts(), 1);
  }
}

TEST_F(Link, ADamagedDownloadIsFetchedAgain) {
  line->downloads_to_damage = 2;
  server.add_tiny(1);
  start();
  ASSERT_TRUE(accepts(1));
  EXPECT_EQ(line->downloads, 3);
  EXPECT_EQ(line->leases.get().size(), 1);
}

TEST_F(Link, SamplesDamagedOnDiskAreFetchedAgain) {
  server.add_tiny(1);
  start_and_stall(kCardA);
  resize_file(folder_entries(data / "samples").at(0), 100);
  kill(rig.pids(kCardA, "stall").back(), SIGKILL);
  rig.script(kCardA, "");
  ASSERT_TRUE(accepts(1));
  EXPECT_EQ(line->downloads, 2);
  EXPECT_TRUE(folder_entries(data / "samples").empty());
}

TEST_F(Link, AClonedFolderBecomesASecondHostOfTheAccount) {
  stop_with_an_unsent_result();
  const TempFolder clone;
  copy(data.path(), clone.path(), std::filesystem::copy_options::recursive);
  start();
  ASSERT_TRUE(accepts(1));
  daemon.reset();

  settings.data_dir = clone.path();
  server.add_tiny(1);
  start();
  ASSERT_TRUE(eventually([&] { return server.units("done") == 2; }));
  EXPECT_EQ(server.hosts(), 2);
  EXPECT_EQ(server.json({"status"})["accounts"], 1);
  EXPECT_NE(StateStore::identity_in(clone.path()).host_token(),
            StateStore::identity_in(data.path()).host_token());
  // The new host may have run a replica, which is work of its own.
  const nlohmann::json board = server.json({"leaderboard", "--by", "host"});
  ASSERT_EQ(board.size(), 2);
  EXPECT_EQ(board[board[0]["id"] == 1 ? 0 : 1]["units"], 1);  // Though both copies sent it.
  EXPECT_NO_THROW(server.run({"check"}));
}

TEST_F(Link, AJumpOfTheClockChangesNothing) {
  server.add_tiny(1);
  start_and_stall(kCardA);
  for (const int hours : {31 * 24, -31 * 24}) {
    const double traffic = daemon->status().traffic_today_bytes();
    const size_t syncs = line->syncs.get().size();
    date_shift_h = hours;
    // A new list of projects calls for a Sync at once.
    settings.preferences.projects.emplace_back("seti-like");
    change_preferences();
    ASSERT_TRUE(eventually([&] { return line->syncs.get().size() > syncs; }));
    EXPECT_GE(daemon->status().traffic_today_bytes(), traffic);
    EXPECT_EQ(device(kCardA.uuid()).state(), "working");
  }
  EXPECT_GT(line->syncs.get().back().held(0).fraction_done(), 0);
  rig.script(kCardA, "");
  ASSERT_TRUE(accepts(1));
  EXPECT_EQ(rig.pids(kCardA, "start").size(), 1);
  EXPECT_EQ(line->leases.get().size(), 1);
}

TEST_F(Link, TheDailyTrafficLimitHoldsAcrossARestart) {
  settings.preferences.daily_traffic_mb = 0.05;
  server.add_tiny(12);
  start();
  ASSERT_TRUE(accepts(1));
  ASSERT_TRUE(waits_for("daily_traffic_mb"));
  start();
  EXPECT_TRUE(waits_for("daily_traffic_mb"));
  EXPECT_LE((line->downloads - 1) * 8192, 50'000);
  settings.exit_when_idle = true;
  start();
  ASSERT_TRUE(eventually([&] { return daemon->ending().has_value(); }));
  EXPECT_THAT(daemon->ending()->reason, HasSubstr("daily_traffic_mb"));
  settings.exit_when_idle = false;
  start();
  settings.preferences.daily_traffic_mb = 10;
  change_preferences();
  EXPECT_TRUE(eventually([&] { return server.units("done") == 12; }));
}

TEST_F(Link, R29OnlyWhatCrossesTheInternetCountsTowardsTheDefaultLimit) {
  const auto internet_bytes = [&] {
    daemon.reset();
    StateStore store(data.path());
    return TrafficMeter(store, instant_now(), surroundings.date())
        .today(instant_now())
        .internet_bytes;
  };
  for (const bool far : {false, true}) {
    line->crosses_internet = far;
    server.add_tiny(1);
    start();
    ASSERT_TRUE(accepts(1));
    EXPECT_EQ(internet_bytes() > 0, far);
  }
}

TEST_F(Link, ItWorksOnlyForItsProjects) {
  server.add_tiny(1);
  server.add_tiny(2, "survey");
  settings.preferences.projects = {"survey"};
  start();
  ASSERT_TRUE(accepts(2));
  EXPECT_EQ(server.units("queued"), 1);
  settings.preferences.projects = {"typo"};
  change_preferences();
  EXPECT_TRUE(waits_for("typo"));
  EXPECT_FALSE(daemon->ending());
  settings.preferences.projects = {};
  change_preferences();
  EXPECT_TRUE(accepts(3));
}

TEST_F(Link, FinishCompletesTheUnitUnderWayAndHandsBackTheRest) {
  server.add_tiny(4);
  start_and_stall(kCardA);
  daemon->set_mode(Mode::kFinishing);
  ASSERT_TRUE(eventually([&] { return server.units("leased") == 1; }));
  EXPECT_FALSE(daemon->ending());
  rig.script(kCardA, "");
  ASSERT_TRUE(eventually([&] { return daemon->ending().has_value(); }));
  EXPECT_FALSE(daemon->ending()->failed);
  EXPECT_EQ(server.units("done"), 1);
  EXPECT_EQ(server.units("queued"), 3);
  EXPECT_EQ(server.json({"hosts"}).at(0)["strikes"], 0);
}

}  // namespace
}  // namespace chirpgrid
