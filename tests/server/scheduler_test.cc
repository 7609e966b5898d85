#include <set>

#include "server/credit/credit.h"
#include "server/scheduler/intake.h"
#include "server/scheduler/lease_life.h"
#include "server/scheduler/rules.h"
#include "server/store/trust/failures.h"
#include "server/store/work/projects.h"
#include "tests/server/expectations.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid::server {
namespace {

class Scheduler : public BedTest {
 protected:
  Scheduler() { stop_replicas(); }

  v1::Wait::Reason wait_reason(TestHost& host) {
    const v1::SyncResponse response = sync(host, 1000);
    return response.waits().empty() ? v1::Wait::REASON_UNSPECIFIED : response.waits(0).reason();
  }

  // What the host holds once it has asked for all that it can get.
  size_t fill(TestHost& host) {
    while (!sync(host, 1000).leases().empty()) {
    }
    return host.held.size();
  }

  void hand_all_back(TestHost& host) {
    while (!host.held.empty()) {
      give_back(host, host.held.begin()->first, v1::ReturnedLease::HANDED_BACK);
    }
  }

  void change_project(const std::string& name, int32_t priority, bool paused) {
    store::update_project(db(), {store::project_named(db(), name).id, name, priority, paused});
  }

  const double unit_credit_ = in_credits(credit_for(make_plan(tiny_unit()).total_operations()));
};

TEST_F(Scheduler, OneVolunteerFinishesAProjectAndEarnsItsOperations) {
  policy = {};
  add_units(25);
  TestHost host = join("alone");
  for (int i = 0; i < 25; ++i) complete_one(host);
  EXPECT_EQ(units().done(), 25);
  EXPECT_EQ(wait_reason(host), v1::Wait::NO_WORK);
  EXPECT_NEAR(credit(host), 25 * make_plan(tiny_unit()).total_operations() / 4.32e11, 25e-6);
  EXPECT_GT(count("SELECT count(*) FROM wanted_replicas"), 0);
  wait(25h);
  EXPECT_EQ(count("SELECT count(*) FROM wanted_replicas"), 0);
}

TEST_F(Scheduler, NothingIsCreditedOrDoneBeforeItIsChecked) {
  add_units(1);
  TestHost host = join("a");
  EXPECT_EQ(report(host, lease_one(host)).state(), v1::Verdict::PENDING);
  EXPECT_EQ(units().checking(), 1);
  EXPECT_EQ(credit(host), 0);
  check_all();
  EXPECT_EQ(credit(host), unit_credit_);
}

TEST_F(Scheduler, ARepeatedReportIsPaidOnce) {
  add_units(1);
  TestHost host = join("a");
  const uint64_t lease = complete_one(host);
  EXPECT_EQ(report(host, lease, "anything").state(), v1::Verdict::ACCEPTED);
  check_all();
  EXPECT_EQ(credit(host), unit_credit_);
}

TEST_F(Scheduler, AnotherHostsLeaseAndAReturnedOneCannotBeReported) {
  add_units(1);
  TestHost owner = join("owner");
  TestHost thief = join("thief");
  const uint64_t lease = lease_one(owner);
  EXPECT_THAT([&] { report(thief, lease); }, is_refused(Refusal::Kind::kNotFound));
  give_back(thief, lease, v1::ReturnedLease::UNIT_ERROR);
  EXPECT_EQ(units().leased(), 1);
  give_back(owner, lease, v1::ReturnedLease::HANDED_BACK);
  EXPECT_THAT([&] { report(owner, lease); }, is_refused(Refusal::Kind::kNotFound));
  EXPECT_EQ(units().queued(), 1);
}

TEST_F(Scheduler, AnExpiredLeaseIsSentAgainAndItsLateResultIsPaidOnce) {
  add_units(1);
  TestHost slow = join("slow");
  TestHost other = join("other");
  const uint64_t lease = lease_one(slow);
  wait(16min);
  EXPECT_EQ(units().queued(), 1);
  complete_one(other);
  report(slow, lease);
  report(slow, lease);
  check_all();
  EXPECT_EQ(credit(slow), unit_credit_);
  EXPECT_EQ(credit(other), unit_credit_);
  EXPECT_EQ(units().done(), 1);
}

TEST_F(Scheduler, AnAccountCannotCollectOneUnitOnSeveralHosts) {
  add_units(1);
  TestHost first = join("a");
  TestHost second = join_account_of(first);
  const uint64_t lease = lease_one(first);
  wait(16min);
  complete_one(second);
  report(first, lease);
  check_all();
  EXPECT_THAT(verdict(first, lease).reason(), HasSubstr("paid for the unit already"));
  EXPECT_EQ(credit(first), unit_credit_);
}

TEST_F(Scheduler, ProgressRenewsALeaseAndMerePresenceDoesNot) {
  add_units(1);
  TestHost host = join("a");
  const uint64_t lease = lease_one(host);
  for (int i = 1; i <= 5; ++i) {
    wait(10min);
    EXPECT_EQ(units().leased(), 1);
    host.held[lease] = i / 10.0;
    sync(host, 0);
  }
  wait(10min);
  sync(host, 0);
  wait(10min);
  EXPECT_EQ(units().queued(), 1);
}

TEST_F(Scheduler, TenSleepsPastTheDeadlineCostNothing) {
  add_units(1);
  TestHost host = join("laptop");
  const uint64_t lease = lease_one(host);
  for (int i = 1; i <= 10; ++i) {
    wait(8h);
    host.held[lease] = i / 11.0;
    EXPECT_THAT(sync(host, 0).cancelled_leases(), IsEmpty());
    EXPECT_EQ(units().leased(), 1);
  }
  complete_one(host);
  EXPECT_EQ(credit(host), unit_credit_);
  EXPECT_EQ(count("SELECT sum(strikes) FROM devices"), 0);
}

TEST_F(Scheduler, DeadlinesFollowMeasuredSpeed) {
  add_units(4);
  TestHost host = join("slow");
  const uint64_t lease = lease_one(host);
  now += 3h;
  report(host, lease);
  check_all();
  const v1::SyncResponse response = sync(host, 2);
  ASSERT_EQ(response.leases_size(), 2);
  EXPECT_NEAR(response.leases(0).deadline_s(), 4 * 3 * 3600, 1);
  EXPECT_NEAR(response.leases(1).deadline_s(), 4 * 6 * 3600, 1);
}

TEST_F(Scheduler, AfterAHundredLostRepliesAHostHoldsItsCapAndGetsTheSameUnits) {
  add_units(50);
  TestHost host = join("a");
  std::set<uint64_t> seen;
  for (int i = 0; i < 100; ++i) {
    const v1::SyncResponse lost = send(host, host.sync_request(1000));
    for (const v1::Lease& lease : lost.leases()) seen.insert(lease.id());
  }
  EXPECT_EQ(seen.size(), 2);
  EXPECT_EQ(units().leased(), 2);
  EXPECT_EQ(fill(host), 2);
  EXPECT_TRUE(seen.contains(host.held.begin()->first));
}

TEST_F(Scheduler, TwoUnitsADeviceAtFirstThenAsMeasuredSpeedAllows) {
  add_units(300);
  TestHost fast = join("fast");
  TestHost slow = join("slow");
  TestHost pair = join("two cards");
  pair.devices.push_back(test_device("GPU-1"));
  EXPECT_EQ(fill(pair), 4);
  for (int i = 0; i < 40; ++i) complete_one(fast);
  for (int i = 0; i < 10; ++i) {
    lease_one(slow);
    now += 70min;
    complete_one(slow);
  }
  EXPECT_EQ(fill(fast), 82);
  EXPECT_EQ(fill(slow), 5);  // Six hours' worth.
  EXPECT_EQ(wait_reason(slow), v1::Wait::QUOTA_REACHED);
}

TEST_F(Scheduler, MadeUpDevicesCannotHoardWork) {
  add_units(400);
  TestHost host = join("greedy");
  for (int i = 0; i < 200; ++i) {
    host.devices = {test_device("GPU-" + std::to_string(i))};
    sync(host, 1000);
  }
  EXPECT_LE(units().leased(), policy.unearned_leases);
}

TEST_F(Scheduler, ErrorsAndAbortsShrinkTheQuotaAndGoodResultsRestoreIt) {
  add_units(100);
  TestHost host = join("a");
  for (int i = 0; i < 7; ++i) complete_one(host);
  ASSERT_EQ(fill(host), 16);
  hand_all_back(host);
  ASSERT_EQ(fill(host), 16);
  give_back(host, host.held.begin()->first, v1::ReturnedLease::DEVICE_ERROR);
  give_back(host, host.held.begin()->first, v1::ReturnedLease::ABORTED);
  hand_all_back(host);
  EXPECT_EQ(fill(host), 4);
  give_back(host, host.held.begin()->first, v1::ReturnedLease::ABORTED);
  hand_all_back(host);
  EXPECT_EQ(wait_reason(host), v1::Wait::DEVICE_RESTING);
  wait(1min);
  for (int i = 0; i < 3; ++i) complete_one(host);
  EXPECT_EQ(fill(host), 22);
}

TEST_F(Scheduler, AUnitThatFailsOnThreeHostsIsParkedWithItsReasons) {
  add_units(3);
  std::vector<TestHost> hosts{join("a"), join("b"), join("c")};
  for (TestHost& host : hosts) complete_one(host);
  add_units(1);
  for (TestHost& host : hosts) {
    give_back(host, lease_one(host), v1::ReturnedLease::UNIT_ERROR);
    wait(30s);
  }
  EXPECT_EQ(units().parked(), 1);
  const Project project = store::all_projects(db())[0];
  EXPECT_THAT(store::parked_units(db(), project).at(0).reasons,
              testing::ElementsAre("host 1: out of memory", "host 2: out of memory",
                                   "host 3: out of memory"));
  TestHost host = join("d");
  EXPECT_EQ(wait_reason(host), v1::Wait::NO_WORK);
  step([&](const Context& context) { retry_parked_units(context, project); });
  complete_one(host);
  EXPECT_EQ(units().done(), 4);
}

TEST_F(Scheduler, AFailedUnitGoesToOthersFirstButALoneHostMayTryAgain) {
  add_units(1);
  TestHost host = join("a");
  give_back(host, lease_one(host), v1::ReturnedLease::DEVICE_ERROR);
  EXPECT_EQ(wait_reason(host), v1::Wait::WORK_DELAYED);
  wait(10s);
  give_back(host, lease_one(host), v1::ReturnedLease::DEVICE_ERROR);
  TestHost other = join("b");
  sync(other, 0);
  wait(10s);
  EXPECT_EQ(wait_reason(host), v1::Wait::WORK_DELAYED);
  EXPECT_EQ(fill(other), 1);
}

TEST_F(Scheduler, AStragglerIsDoubledToAFastIdleDeviceOnce) {
  add_units(3);
  TestHost slow = join("slow");
  TestHost fast = join("fast");
  TestHost also_fast = join("also fast");
  const uint64_t straggler = lease_one(slow);
  complete_one(fast);
  complete_one(also_fast);
  EXPECT_EQ(wait_reason(fast), v1::Wait::NO_WORK);
  wait(1min);
  slow.held[straggler] = 0.01;
  sync(slow, 0);
  EXPECT_EQ(fill(fast), 1);
  EXPECT_EQ(fill(also_fast), 0);
  complete_one(fast);
  EXPECT_EQ(units().done(), 3);
  EXPECT_THAT(sync(slow, 0).cancelled_leases(), IsEmpty());  // It has begun, and will be paid.
  complete_one(slow);
  EXPECT_EQ(credit(slow), unit_credit_);
}

TEST_F(Scheduler, ANewcomerTakesOverFromAHostThatHasGoneSilent) {
  add_units(1);
  TestHost gone = join("gone");
  TestHost newcomer = join("newcomer");
  const uint64_t lease = lease_one(gone);
  wait(1min);
  EXPECT_EQ(fill(newcomer), 0);
  wait(5min);
  complete_one(newcomer);
  EXPECT_THAT(sync(gone, 0).cancelled_leases(), testing::ElementsAre(lease));
}

TEST_F(Scheduler, ProjectsAreServedByPriorityAndCanBePaused) {
  create_project(db(), "urgent", 5);
  add_units(100);
  add_units(100, tiny_unit(), "urgent");
  TestHost host = join("a");
  const auto next_project = [&] {
    std::string project = sync(host).leases().at(0).project();
    hand_all_back(host);
    return project;
  };
  EXPECT_EQ(next_project(), "urgent");
  change_project("urgent", 5, true);
  EXPECT_EQ(next_project(), "seti-like");
  change_project("urgent", 0, false);
  std::map<std::string, int> shares;
  for (int i = 0; i < 100; ++i) ++shares[next_project()];
  EXPECT_NEAR(shares["urgent"], 50, 15);

  change_project("urgent", 0, true);
  v1::SyncRequest request = host.sync_request(1);
  request.add_projects("urgent");
  EXPECT_EQ(send(host, request).waits().at(0).reason(), v1::Wait::PROJECT_PAUSED);
  request.add_projects("typo");
  EXPECT_THAT([&] { send(host, request); }, is_refused(Refusal::Kind::kNotFound, "seti-like"));
}

TEST_F(Scheduler, AClientGetsOnlyAnalysesThatItCanRun) {
  add_units(1);
  TestHost host = join("old");
  v1::SyncRequest request = host.sync_request(1);
  request.set_analyses(0, "narrowband/0");
  EXPECT_EQ(send(host, request).waits().at(0).reason(), v1::Wait::UNSUPPORTED);
}

TEST_F(Scheduler, EachDeviceGetsOnlyAnalysesThatItOffers) {
  add_units(4);
  TestHost host = join("mixed");
  host.devices = {test_device("unable"), test_device("able")};
  v1::SyncRequest request = host.sync_request(1);
  request.clear_analyses();
  request.mutable_devices(0)->add_analyses("other/1");
  request.mutable_devices(1)->add_analyses("narrowband/1");
  const v1::SyncResponse response = send(host, request);
  ASSERT_EQ(response.leases_size(), 1);
  EXPECT_EQ(response.leases(0).device_uuid(), "able");
  ASSERT_EQ(response.waits_size(), 1);
  EXPECT_EQ(response.waits(0).device_uuid(), "unable");
  EXPECT_EQ(response.waits(0).reason(), v1::Wait::UNSUPPORTED);

  for (int i = 0; i < 7; ++i) request.add_analyses("more/" + std::to_string(i));
  EXPECT_THAT([&] { send(host, request); }, is_refused(Refusal::Kind::kInvalid, "analyses"));
}

TEST_F(Scheduler, LeasingSlowsThenStopsWhenCheckingFallsBehind) {
  policy.backlog_to_slow = 2;
  policy.backlog_to_stop = 3;
  policy.max_backlog = 3;
  add_units(20);
  TestHost host = join("a");
  TestHost other = join("b");
  complete_one(host);
  report(host, lease_one(host));
  report(host, lease_one(host));
  EXPECT_EQ(fill(other), 1);
  report(host, lease_one(host));
  EXPECT_EQ(wait_reason(host), v1::Wait::CHECKING_BEHIND);
  const uint64_t lease = other.held.begin()->first;
  EXPECT_THAT([&] { report(other, lease); }, is_refused(Refusal::Kind::kTryLater));
  check_all();
  EXPECT_EQ(report(other, lease).state(), v1::Verdict::PENDING);
}

TEST_F(Scheduler, NamesCreditAndDetectionsSurviveThePurge) {
  add_units(2);
  TestHost host = join("a");
  const uint64_t lease = complete_one(host);
  wait(31 * 24h);
  EXPECT_EQ(count("SELECT count(*) FROM leases"), 0);
  EXPECT_EQ(credit(host), unit_credit_);
  EXPECT_EQ(report(host, lease).state(), v1::Verdict::ACCEPTED);
  EXPECT_EQ(store::unit_input(db(), UnitId{1}).name, "unit 1");
  EXPECT_EQ(count("SELECT count(*) FROM result_records"), 1);
  EXPECT_GT(lease_one(host), lease);
}

TEST_F(Scheduler, AClonedDiskGivesTwoHostsNoDoubleCreditAndNoTrust) {
  add_units(20);
  TestHost original = join("a");
  const uint64_t lease = lease_one(original);
  db().run("UPDATE devices SET good_replicas = 10, accepted_results = 500");
  policy.probation_replicas = 10;  // So only a device without trust has its results searched again.
  TestHost copy = original;
  copy.restart(2);
  original.restart(3);
  EXPECT_FALSE(sync(original, 0).cloned());
  EXPECT_TRUE(sync(copy, 0).cloned());
  EXPECT_EQ(count("SELECT good_replicas FROM devices"), 0);
  report(copy, lease);
  report(original, lease);
  check_all();
  EXPECT_EQ(credit(original), unit_credit_);

  v1::RegisterRequest request = register_request("");
  request.set_cloned_host_token(copy.token);
  copy = join(request);
  EXPECT_NE(copy.id, original.id);
  EXPECT_EQ(copy.account, original.account);
  EXPECT_THAT(copy.key, IsEmpty());
  copy.devices = original.devices;  // A copied disk may claim the very same card.
  EXPECT_EQ(sync(copy, 10).leases_size(), policy.first_cap);
  complete_one(copy);
  EXPECT_EQ(count("SELECT count(DISTINCT device_id) FROM wanted_replicas"), 2);
}

TEST_F(Scheduler, RestartsWithLostRepliesAreNoClone) {
  TestHost host = join("a");
  sync(host);
  for (uint64_t session = 2; session < 10; ++session) {
    host.restart(session);
    if (session % 3 != 0) {
      EXPECT_FALSE(send(host, host.sync_request(0)).cloned());
    }
  }
  EXPECT_FALSE(sync(host).cloned());
}

TEST(SchedulerRules, WaitsAreSpreadAndNeverOverTenMinutes) {
  const Policy policy;
  for (const int64_t hosts : {1, 10'000, 10'000'000}) {
    EXPECT_LE(idle_wait(hosts, 0.999, policy), 10min);
    EXPECT_GT(idle_wait(hosts, 0.999, policy), 1.9 * idle_wait(hosts, 0, policy));
  }
  Device device;
  for (int i = 0; i < 100; ++i) device = after_error(device, Time{}, policy);
  EXPECT_EQ(device.rest_until, Time{} + 10min);
}

TEST(SchedulerRules, ACardIsTheSameUnderEitherBackEndAndMadeUpIdsBelongToTheirHost) {
  const auto distance = [](int host, const char* uuid) {
    return distance_between({AccountId{1}, HostId{1}, ModelId{1}, "OCL-12ab"},
                            {AccountId{1}, HostId{host}, ModelId{2}, uuid});
  };
  EXPECT_EQ(distance(1, "OCL-12ab"), Distance::kSameDevice);
  EXPECT_EQ(distance(1, "GPU-12ab"), Distance::kSameDevice);
  EXPECT_EQ(distance(1, "GPU-34cd"), Distance::kOtherDevice);
  EXPECT_EQ(distance(2, "OCL-12ab"), Distance::kSameDevice);
  const DeviceIdentity radeon{AccountId{1}, HostId{1}, ModelId{1}, "OCL-12ab-000000000000"};
  DeviceIdentity twin = radeon;
  EXPECT_EQ(distance_between(radeon, twin), Distance::kSameDevice);
  twin.host = HostId{2};
  EXPECT_EQ(distance_between(radeon, twin), Distance::kOtherDevice);
}

TEST(SchedulerRules, ABurstOfUploadsAfterAnOutageShowsTheTrueSpeed) {
  Device device = after_good_result({}, 10, 1000s);
  for (int i = 1; i < 100; ++i) device = after_good_result(device, 10, 0s);
  EXPECT_DOUBLE_EQ(measured_operations_per_s(device).value(), 1);
}

}  // namespace
}  // namespace chirpgrid::server
