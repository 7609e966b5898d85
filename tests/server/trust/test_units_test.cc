// What a test unit looks like to its host, and what becomes of it.

#include "tests/server/planted_unit.h"
#include "tests/server/trust/volunteer_fixture.h"

namespace chirpgrid::server {
namespace {

using TestUnitLeases = VolunteerFixture;

TEST_F(TestUnitLeases, ATestIsPaidButNeverCountedOrExported) {
  add_units(3, noise_unit());
  Volunteer one = volunteer();
  const uint64_t test = lease_a_test(one);
  work(one);
  EXPECT_GT(verdict(one.host, test).credit(), 0);
  EXPECT_EQ(units().done(), 0);
  while (work(one) != 0) {
  }
  EXPECT_EQ(units().total(), 3);
  EXPECT_EQ(units().done(), 3);
  EXPECT_NEAR(credit(one.host),
              count("SELECT count(*) FROM results") * verdict(one.host, test).credit(), 1e-9);
  EXPECT_EQ(nlohmann::json::parse(run_command(folder.root(), {"export", "--json"}).out).size(), 0);
  stock_.clear_out();
  EXPECT_EQ(sample_files(), 1);
  EXPECT_THAT(store::all_faults(folder), IsEmpty());
}

TEST_F(TestUnitLeases, ATestsLeaseDiffersFromItsUnitsOnlyInTheSamples) {
  policy.sample_mirrors = {"https://mirror.example/"};
  add_units(1, noise_unit());
  Volunteer one = volunteer();
  const uint64_t first = lease_a_test(one);
  v1::Lease test = one.leases.at(first);
  EXPECT_EQ(units().leased(), 1);
  EXPECT_EQ(sync(one.host).waits().at(0).reason(), v1::Wait::NO_WORK);
  EXPECT_EQ(folder.load_samples(samples_hash(one, first)).size(), test.samples_size_bytes());

  // Handing it back and asking again shows no change.
  give_back(one.host, first, v1::ReturnedLease::HANDED_BACK);
  policy.first_test_within = 1000;
  restock();
  const uint64_t again = lease_one(one.host);
  EXPECT_EQ(count("SELECT count(DISTINCT coalesce(test_id, 0)) FROM leases"), 1);
  give_back(one.host, again, v1::ReturnedLease::HANDED_BACK);

  TestHost own_machine = join("operator");
  v1::Lease ordinary = sync(own_machine).leases().at(0);
  EXPECT_NE(test.samples_sha256(), ordinary.samples_sha256());
  EXPECT_EQ(test.samples_urls_size(), ordinary.samples_urls_size());
  for (v1::Lease* lease : {&test, &ordinary}) {
    lease->clear_id();
    lease->clear_device_uuid();
    lease->clear_samples_sha256();
    lease->clear_samples_urls();
  }
  EXPECT_EQ(test.DebugString(), ordinary.DebugString());
}

TEST_F(TestUnitLeases, ATestsPlaceInTheQueueTellsNothing) {
  stop_replicas();
  policy.test_fraction = 0.1;
  add_units(2100);
  TestHost host = join("a");
  host.is_local = false;
  step([&](const Context&) {
    for (int i = 0; i < 2000; ++i) {
      stock_blank_tests();
      complete_one(host);
    }
  });
  // How many units were done before a unit's first lease, beyond those that were added before it.
  const auto mean_lateness = [&](const std::string& which) {
    return count(
        "SELECT CAST(avg(done - unit_id) AS INTEGER) FROM ("
        "  SELECT unit_id, test_id, sum(test_id IS NULL) OVER (ORDER BY id) AS done,"
        "    row_number() OVER (PARTITION BY unit_id ORDER BY id) AS sighting FROM leases) "
        "WHERE sighting = 1 AND test_id " +
        which);
  };
  // Lateness itself spreads by as many units as are shuffled.
  EXPECT_LT(std::abs(mean_lateness("NOT NULL") - mean_lateness("IS NULL")),
            policy.shuffled_units / 2);
}

TEST_F(TestUnitLeases, TheOperatorsMachineGetsNoTests) {
  add_units(30);
  TestHost host = join("operator");
  for (int i = 0; i < 30; ++i) {
    stock_blank_tests();
    complete_one(host);
  }
  EXPECT_EQ(units().done(), 30);
}

TEST_F(TestUnitLeases, ANewDeviceWaitsForATestToBeMadeButNotForLong) {
  add_units(5);
  Volunteer one = volunteer();
  EXPECT_EQ(sync(one.host).waits().at(0).reason(), v1::Wait::WORK_DELAYED);
  wait(policy.test_patience);
  for (int i = 0; i < 3; ++i) complete_one(one.host);
  EXPECT_EQ(project_status()["unconfirmed_units"], 3);
  EXPECT_TRUE(is_test(work(one)));
}

TEST_F(TestUnitLeases, UnitsThatAllOverflowAreNotTestedForEver) {
  v1::Unit unit = planted_unit().unit;
  unit.mutable_narrowband()->set_max_signals(1);
  add_units(10, unit);
  Volunteer one = volunteer();
  int results = 0;
  while (results < 20 && work(one) != 0) ++results;
  EXPECT_EQ(units().done(), 10);
  EXPECT_EQ(count("SELECT count(*) FROM results WHERE state != 1"), 0);
  EXPECT_EQ(count("SELECT sum(passed_tests) FROM devices"), 0);
}

TEST_F(TestUnitLeases, ATestWhoseSamplesAreLostFaultsNobodyAndParksNothing) {
  add_units(1, noise_unit());
  Volunteer one = volunteer();
  const uint64_t fetched = lease_a_test(one);
  std::filesystem::remove(folder.samples(samples_hash(one, fetched)));
  report(one.host, fetched);
  EXPECT_EQ(sync(one.host).waits().at(0).reason(), v1::Wait::WORK_DELAYED);
  check_all();
  EXPECT_EQ(verdict(one.host, fetched).state(), v1::Verdict::WITHDRAWN);
  const uint64_t unfetched = lease_a_test(one);
  step([&](const Context& context) {
    park_for_lost_samples(context, one.host.id, static_cast<LeaseId>(unfetched), "lost");
  });
  EXPECT_EQ(units().queued(), 1);
  EXPECT_EQ(count("SELECT sum(strikes) FROM devices"), 0);
}

}  // namespace
}  // namespace chirpgrid::server
