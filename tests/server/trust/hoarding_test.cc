// Accounts that take work and do not do it.

#include <cstdlib>

#include "server/store/work/projects.h"
#include "tests/server/expectations.h"
#include "tests/server/live_server.h"
#include "tests/server/trust/siege.h"

namespace chirpgrid::server {
namespace {

class Hoarding : public BedTest {
 protected:
  Hoarding() { stop_replicas(); }

  // With as many devices as a Sync may name. Returns what it holds then.
  size_t grab(TestHost& host) {
    host.devices.clear();
    for (int i = 0; i < 64; ++i)
      host.devices.push_back(test_device("GPU-" + std::to_string(++made_up_)));
    while (!sync(host, 1000).leases().empty()) {
    }
    return host.held.size();
  }

  void fail_all(TestHost& host) {
    while (!host.held.empty())
      give_back(host, host.held.begin()->first, v1::ReturnedLease::UNIT_ERROR);
  }

  TestHost join_and_earn(int results) {
    add_units(results);
    TestHost host = join("proven");
    for (int i = 0; i < results; ++i) complete_one(host);
    return host;
  }

 private:
  int made_up_ = 0;
};

TEST_F(Hoarding, R17AnAccountHoldsWhatItsWorkHasEarnedHoweverManyDevicesItNames) {
  add_units(1189);
  std::vector<TestHost> hosts{join("greedy")};
  while (hosts.size() < 10) hosts.push_back(join_account_of(hosts[0]));
  for (TestHost& host : hosts) grab(host);
  EXPECT_EQ(units().leased(), 16);
  report(hosts[0], hosts[0].held.begin()->first);
  EXPECT_EQ(grab(hosts[1]), 0) << "an unchecked result has earned nothing";
  check_all();
  for (TestHost& host : hosts) grab(host);
  EXPECT_EQ(units().leased(), 20);
}

TEST_F(Hoarding, ExpiredLeasesCannotBeRevivedPastTheAllowance) {
  add_units(100);
  TestHost host = join("greedy");
  grab(host);
  const std::map<uint64_t, double> expired = std::exchange(host.held, {});
  wait(16min);
  grab(host);
  for (const auto& [lease, fraction_done] : expired) host.held[lease] = 0.5;
  sync(host, 0);
  EXPECT_EQ(count("SELECT count(*) FROM leases WHERE state = 0"), 16);
}

TEST_F(Hoarding, R17StrangersFailuresParkAndDelayNothing) {
  add_units(3);
  std::vector<TestHost> hosts{join("parker"), join("another"), join("a third")};
  for (int i = 0; i < 3; ++i) hosts.push_back(join_account_of(hosts[0]));
  for (int round = 0; round < 10; ++round) {
    wait(11min);
    for (TestHost& host : hosts) {
      grab(host);
      fail_all(host);
    }
  }
  EXPECT_EQ(units().queued(), 3);
  TestHost honest = join("honest");
  for (int i = 0; i < 3; ++i) complete_one(honest);
  EXPECT_EQ(units().done(), 3);
}

TEST_F(Hoarding, AStrangerWhoKeepsFailingAUnitIsToldThatThereIsNoWork) {
  add_units(1);
  TestHost host = join("alone");
  for (int i = 0; i < policy.failures_to_park; ++i) {
    give_back(host, lease_one(host), v1::ReturnedLease::UNIT_ERROR);
    wait(11min);
  }
  EXPECT_EQ(sync(host).waits().at(0).reason(), v1::Wait::NO_WORK);
  EXPECT_THAT(run_command(folder.root(), {"parked"}).out, HasSubstr("to park them: 1."));
  run_command(folder.root(), {"parked", "--retry"});
  complete_one(host);
  EXPECT_EQ(units().done(), 1);
}

TEST_F(Hoarding, R17AnAccountParksNoMoreThanItsWorkAllowsAndABanUndoesIt) {
  std::vector<TestHost> hosts{join_and_earn(6)};
  while (hosts.size() < 3) hosts.push_back(join_account_of(hosts[0]));
  add_units(2);
  for (TestHost& host : hosts) {
    wait(1min);
    grab(host);
    fail_all(host);
  }
  EXPECT_EQ(units().parked(), 2);
  add_units(5);
  for (TestHost& host : hosts) {
    wait(1min);
    grab(host);
    fail_all(host);
  }
  EXPECT_EQ(units().parked(), 2);
  wait(11min);
  EXPECT_EQ(grab(hosts[0]), 5);
  EXPECT_EQ(run_command(folder.root(), {"ban", "--account", "1"}).exit_code, 0);
  EXPECT_EQ(units().queued(), 7);
}

TEST_F(Hoarding, ManyStrangersLeaveHalfOfAProjectAndCanBeOvertakenOnTheRest) {
  TestHost proven = join_and_earn(1);
  add_units(300);
  std::vector<TestHost> strangers;
  while (strangers.size() < 40) grab(strangers.emplace_back(join("stranger")));
  EXPECT_LE(units().leased(), 150 + strangers.size());
  wait(policy.min_straggler_age);
  for (int i = 0; i < 300; ++i) complete_one(proven);
  EXPECT_EQ(units().done(), 301);
}

TEST_F(Hoarding, ANewcomerGetsInEvenWhereStrangersHoldEverything) {
  add_units(10);
  TestHost hoarder = join("hoarder");
  TestHost helper = join("its helper");
  EXPECT_EQ(grab(hoarder), 10);
  wait(policy.straggler_silence);
  for (auto& [lease, fraction_done] : hoarder.held) fraction_done = 0.99;
  sync(hoarder, 0);
  EXPECT_EQ(grab(helper), 1);
  TestHost newcomer = join("newcomer");
  for (int i = 0; i < 10; ++i) complete_one(newcomer);
  EXPECT_EQ(units().done(), 10);
}

TEST_F(Hoarding, AStrangerCannotSitOnAReplica) {
  TestHost witness = join_and_earn(1);
  policy.replica_fraction = 1;
  join_and_earn(1);
  TestHost hoarder = join("hoarder");
  EXPECT_EQ(grab(hoarder), 1);
  wait(policy.min_straggler_age);
  complete_one(witness);
  EXPECT_EQ(count("SELECT count(*) FROM results WHERE confirmed"), 2);
}

TEST_F(Hoarding, StrangersRubbishCannotFillTheCheckersQueue) {
  policy.backlog_to_slow = 100;
  TestHost proven = join_and_earn(10);
  add_units(1000);
  for (int i = 0; i < 20; ++i) {
    TestHost stranger = join("stranger");
    for (grab(stranger); !stranger.held.empty(); sync(stranger)) {
      report(stranger, stranger.held.begin()->first, "rubbish");
    }
  }
  EXPECT_LT(count("SELECT count(*) FROM checks"), policy.backlog_to_slow);
  EXPECT_EQ(sync(proven, 10).leases_size(), 10);
}

uint64_t siege_seed() {
  const char* value = std::getenv("SIMULATION_SEED");
  return value == nullptr ? 1 : std::stoull(value);
}

TEST(Siege, R17AHundredHostileAccountsCostAtMostAFifthOfTheTime) {
  const Siege calm{.seed = siege_seed()};
  Siege hostile = calm;
  hostile.attackers = 100;
  const SiegeOutcome undisturbed = simulate_siege(calm);
  const SiegeOutcome disturbed = simulate_siege(hostile);
  std::cout << "undisturbed " << undisturbed.time_to_finish.count() << " s, disturbed "
            << disturbed.time_to_finish.count() << " s\n";
  EXPECT_EQ(undisturbed.done, calm.units);
  EXPECT_EQ(disturbed.done, calm.units);
  EXPECT_EQ(disturbed.most_parked, 0);
  EXPECT_LE(disturbed.time_to_finish / undisturbed.time_to_finish, 1.2);
}

TEST(Siege, AClusterOnOneNewAccountIsAtFullSpeedWithinMinutes) {
  const SiegeOutcome outcome = simulate_siege({.seed = siege_seed(),
                                               .units = 2000,
                                               .honest_accounts = 1,
                                               .hosts_per_account = 64,
                                               .devices_per_host = 4});
  std::cout << "256 devices at work after " << outcome.time_to_full_speed.count() << " s\n";
  EXPECT_GT(outcome.time_to_full_speed, 0s);
  EXPECT_LE(outcome.time_to_full_speed, 3min);
}

}  // namespace
}  // namespace chirpgrid::server
