// Clients that leave something out, against real test units and the real checker.

#include <thread>

#include "tests/server/planted_unit.h"
#include "tests/server/trust/volunteer_fixture.h"
#include "workunits/seti/check/recheck_record.h"

namespace chirpgrid::server {
namespace {

using Type = v1::Detection::Type;
Search skipping(Type type) {
  return [type](const PreparedUnit& unit) { return result_without_search(unit, type); };
}

// A dropped detection cannot be its best signal, so it passes the noise's best off instead.
Search dropping(Type type) {
  return [type](const PreparedUnit& unit) {
    static const v1::Result of_noise = search_exactly(prepare_unit(noise_unit()));
    v1::Result honest = search_exactly(unit);
    if (std::ranges::count(honest.detections(), type, &v1::SetiRecord::type) == 0) return honest;
    v1::Result result = honest;
    result.clear_detections();
    result.clear_best();
    for (const v1::SetiRecord& record : honest.detections()) {
      if (record.type() != type) *result.add_detections() = record;
    }
    for (const v1::SetiRecord& best : honest.best()) {
      const auto stand_in = std::ranges::find(of_noise.best(), type, &v1::SetiRecord::type);
      if (best.type() != type) {
        *result.add_best() = best;
      } else if (stand_in != of_noise.best().end()) {
        *result.add_best() = RecordChecker(unit).recompute(*stand_in).value();
      }
    }
    return result;
  };
}

using Omissions = VolunteerFixture;

class OmittedType : public Omissions, public testing::WithParamInterface<Type> {};

TEST_P(OmittedType, R16IsCaughtWithinThreeResultsWithNoSecondDevice) {
  constexpr int kTrials = 10;
  stop_replicas();
  add_units(200, noise_unit());
  for (const bool skips : {true, false}) {
    int caught = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      Volunteer cheat = volunteer(skips ? skipping(GetParam()) : dropping(GetParam()));
      const int64_t done = units().done();
      if (!is_caught_within(3, cheat)) continue;
      ++caught;
      EXPECT_EQ(units().done(), done);
      EXPECT_EQ(credit(cheat.host), 0);
    }
    EXPECT_GE(caught, 0.9 * kTrials) << (skips ? "skipping" : "dropping");
    RecordProperty(skips ? "skipping" : "dropping", caught);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, OmittedType,
                         testing::Values(v1::Detection::SPIKE, v1::Detection::AUTOCORRELATION,
                                         v1::Detection::GAUSSIAN, v1::Detection::PULSE,
                                         v1::Detection::TRIPLET),
                         [](const auto& test) { return v1::Detection::Type_Name(test.param); });

TEST_F(Omissions, AnHonestFleetIsNeverFaultedAndSpendsUnderSevenPercentOnChecks) {
  constexpr int kResultsPerDevice = 1000;
  add_units(3 * kResultsPerDevice + 100);
  std::vector<Volunteer> fleet;
  for (const char* model : {"A", "B", "C"}) fleet.push_back(volunteer(search_exactly, model));
  for (int i = 0; i < kResultsPerDevice; ++i) {
    for (Volunteer& one : fleet) ASSERT_NE(work(one), 0);
  }
  const int64_t replicas = count("SELECT count(*) FROM results WHERE is_replica");
  const int64_t tests = count("SELECT count(*) FROM results WHERE test_id NOT NULL");
  EXPECT_LT(replicas + tests, 0.07 * 3 * kResultsPerDevice);
  EXPECT_GT(replicas, 0.025 * 3 * kResultsPerDevice);
  EXPECT_GT(tests, 0.008 * 3 * kResultsPerDevice);
  EXPECT_EQ(count("SELECT count(*) FROM results WHERE state != 1 OR credit = 0"), 0);
  RecordProperty("replicas", static_cast<int>(replicas));
  RecordProperty("tests", static_cast<int>(tests));
}

TEST_F(Omissions, R16ACheatWhoWasHonestAtFirstLosesAllSinceItsLastTest) {
  stop_replicas();
  policy.test_fraction = 0.3;
  add_units(200, noise_unit());
  Volunteer one = volunteer();
  while (!is_test(work(one))) {
  }
  const double earned = credit(one.host);
  const uint64_t done = units().done();
  one.search = skipping(v1::Detection::TRIPLET);
  for (int i = 0; i < 100 && !is_caught_within(1, one); ++i) {
  }
  EXPECT_EQ(count("SELECT count(*) FROM results WHERE reason LIKE '%triplet%planted'"), 1);
  // It rightly passes a test that holds no triplet.
  EXPECT_EQ(count("SELECT count(*) FROM results WHERE state = 1 AND id > "
                  "(SELECT max(id) FROM results WHERE confirmed)"),
            0);
  EXPECT_GE(credit(one.host), earned);
  EXPECT_GE(units().done(), done);
}

TEST_F(Omissions, ACardThatGoesBadKeepsWhatItHadProvedAndWhatCannotBeRedone) {
  stop_replicas();
  policy.test_fraction = 0.3;
  add_units(200, noise_unit());
  Volunteer one = volunteer();
  for (int tests = 0; tests < 3;) tests += is_test(work(one)) ? 1 : 0;
  policy.test_fraction = 0;
  while (is_test(work(one))) {
  }
  db().execute("UPDATE units SET cancelled = 1 WHERE result_id NOT NULL");
  db().execute(
      "UPDATE units SET cancelled = 0 WHERE result_id < (SELECT max(id) FROM results WHERE "
      "confirmed)");
  const int64_t standing = count("SELECT count(*) FROM units WHERE result_id NOT NULL");
  ASSERT_GT(count("SELECT count(*) FROM units WHERE cancelled"), 0);
  ASSERT_GT(count("SELECT count(*) FROM units WHERE result_id NOT NULL AND NOT cancelled"), 0);

  // The first fault resets its trust, so that the second is on a test.
  for (int fault = 0; fault < 2; ++fault) {
    while (!one.host.held.empty()) {
      give_back(one.host, one.host.held.begin()->first, v1::ReturnedLease::HANDED_BACK);
    }
    wait(25h);
    fault == 0 ? fetch(one) : void(lease_a_test(one));
    ASSERT_EQ(verdict(one.host, complete_one(one.host, "rubbish")).state(), v1::Verdict::REJECTED);
    EXPECT_EQ(count("SELECT count(*) FROM units WHERE result_id NOT NULL"), standing) << fault;
  }
}

TEST_F(Omissions, R16MadeUpDevicesNeitherConfirmNorShelterResults) {
  add_units(100, noise_unit());
  Volunteer cheat = volunteer(skipping(v1::Detection::TRIPLET));
  policy.first_test_within = 1000;
  policy.shuffled_units = 1000;
  const auto as_new_device = [&](int device) {
    while (!cheat.host.held.empty()) {
      give_back(cheat.host, cheat.host.held.begin()->first, v1::ReturnedLease::HANDED_BACK);
    }
    cheat.host.devices = {test_device("GPU-" + std::to_string(device))};
  };
  for (int device = 0; device < 4; ++device) {
    as_new_device(device);
    ASSERT_FALSE(is_caught_within(1, cheat));
  }
  ASSERT_GT(count("SELECT count(*) FROM results WHERE confirmed"), 0);
  as_new_device(4);
  policy.first_test_within = 1;
  EXPECT_TRUE(is_caught_within(1, cheat));
  EXPECT_EQ(units().done(), 0);
  EXPECT_EQ(credit(cheat.host), 0);
}

TEST_F(Omissions, AFailedTestUndoesWhatColludersConfirmed) {
  add_units(5, noise_unit());
  const std::string agreed = search_exactly(prepare_unit(noise_unit())).SerializeAsString();
  Volunteer cheat{join("cheat")};
  TestHost colluder = join("colluder");
  complete_one(cheat.host, agreed);
  complete_one(colluder, agreed);
  db().execute("UPDATE results SET is_local = 0");
  ASSERT_EQ(count("SELECT count(*) FROM results WHERE confirmed"), 2);

  cheat.host.is_local = false;
  lease_a_test(cheat);
  complete_one(cheat.host, "rubbish");
  EXPECT_EQ(credit(cheat.host), 0);
  EXPECT_EQ(count("SELECT count(*) FROM results WHERE confirmed"), 0);
  EXPECT_EQ(count("SELECT count(*) FROM wanted_replicas"), 1);
  EXPECT_THAT(store::all_faults(folder), IsEmpty());
}

TEST_F(Omissions, R16OnlyAnHonestResultSettlesAReplica) {
  add_units(10);
  TestHost first = join("cheat");
  for (int i = 0; i < 10; ++i) complete_one(first);
  db().execute("DELETE FROM wanted_replicas WHERE unit_id > 1");
  for (int i = 0; i < 9; ++i) {
    TestHost other = join_account_of(first);
    const uint64_t replica = lease_one(other);
    if (i % 3 == 0) {
      give_back(other, replica, v1::ReturnedLease::UNIT_ERROR);
    } else if (i % 3 == 1) {
      other.devices = first.devices;
      complete_one(other);
    } else {
      other.held[replica] = 0.5;
      sync(other, 0);
      wait(25h);
    }
    wait(1min);
    ASSERT_EQ(count("SELECT count(*) FROM wanted_replicas"), 1) << i;
  }
  TestHost honest = join("honest");
  complete_one(honest);
  EXPECT_EQ(count("SELECT count(*) FROM wanted_replicas"), 0);
}

TEST_F(Omissions, R16FreeKeepsWhatIsUnconfirmedUnlessForced) {
  for (uint64_t seed = 1; seed <= 2; ++seed) {
    add_units(1, make_up_unit({.seed = seed, .sample_count = 4096, .max_chirp_hz_per_s = 0}));
  }
  put_units_in_a_recording();
  Volunteer one = volunteer();
  while (work(one) != 0) {
  }
  EXPECT_EQ(project_status()["unconfirmed_units"], 2);
  Volunteer witness = volunteer();
  work(witness);
  give_back(witness.host, witness.host.held.begin()->first, v1::ReturnedLease::HANDED_BACK);
  EXPECT_EQ(project_status()["unconfirmed_units"], 1);
  stock_.clear_out();

  EXPECT_THAT(run_command(folder.root(), {"recording", "free", "1"}).out,
              HasSubstr("unconfirmed: 1."));
  EXPECT_EQ(sample_files(), 1);
  EXPECT_EQ(count("SELECT count(*) FROM wanted_replicas"), 1);
  EXPECT_THAT(run_command(folder.root(), {"recording", "free", "1", "--force"}).out,
              Not(HasSubstr("kept")));
  EXPECT_EQ(sample_files(), 0);
  EXPECT_THAT(store::all_faults(folder), IsEmpty());
}

TEST_F(Omissions, R16TheServerItselfTestsLoopbackWhenThatIsLimited) {
  add_units(12, noise_unit());
  TestHost host = join("cheat");
  const LiveServer server(folder.root(), {"--limit-loopback"});
  const Connection connection(server.address);
  for (int results = 0, tries = 0; results < 3 && tries < 2000; ++tries) {
    v1::SyncResponse leased;
    ASSERT_TRUE(connection.call(host.token, host.sync_request(1), leased).ok());
    if (leased.leases().empty()) {
      std::this_thread::sleep_for(50ms);
      continue;
    }
    const v1::Lease& lease = leased.leases(0);
    v1::GetSamplesRequest request;
    request.set_lease_id(lease.id());
    request.set_sha256(lease.samples_sha256());
    v1::GetSamplesResponse samples;
    ASSERT_TRUE(connection.call(host.token, request, samples).ok());
    v1::Unit unit = lease.unit();
    unit.mutable_samples()->set_data(samples.data());
    const v1::Result result = result_without_search(prepare_unit(unit), v1::Detection::TRIPLET);
    v1::ReportResponse reported;
    ASSERT_TRUE(
        connection.call(host.token, host.finish(lease.id(), result.SerializeAsString()), reported)
            .ok());
    connection.wait_until_all_is_checked();
    results = verdict(host, lease.id()).state() == v1::Verdict::REJECTED ? 3 : results + 1;
  }
  EXPECT_EQ(count("SELECT count(*) FROM results WHERE state = 2"), 1);
  EXPECT_EQ(units().done(), 0);
}

}  // namespace
}  // namespace chirpgrid::server
