// Clients that leave something out, against real test units and the real checker.

#include <nlohmann/json.hpp>
#include <thread>

#include "common/crypto.h"
#include "server/scheduler/report.h"
#include "server/store/recordings/recordings.h"
#include "server/store/recordings/searches.h"
#include "server/store/trust/confirmation.h"
#include "server/store/trust/test_units.h"
#include "server/validation/test_stock.h"
#include "tests/server/expectations.h"
#include "tests/server/live_server.h"
#include "tests/server/planted_unit.h"
#include "workunits/seti/check/recheck_record.h"
#include "workunits/seti/exact/judge.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid::server {
namespace {

using Type = v1::Detection::Type;
using Search = std::function<v1::Result(const PreparedUnit&)>;

// Noise, in the smallest unit that has room for all five types.
const v1::Unit& noise_unit() {
  static const v1::Unit unit = make_up_unit({.sample_count = 8192, .max_chirp_hz_per_s = 0.005});
  return unit;
}

Search skipping(Type type) {
  return [type](const PreparedUnit& unit) { return result_without_search(unit, type); };
}

// A dropped detection cannot be its best signal, so it passes the noise's best off instead.
Search dropping(Type type) {
  return [type](const PreparedUnit& unit) {
    static const v1::Result of_noise = search_exactly(prepare_unit(noise_unit()));
    v1::Result honest = search_exactly(unit);
    if (std::ranges::count(honest.detections(), type, &v1::Detection::type) == 0) return honest;
    v1::Result result = honest;
    result.clear_detections();
    result.clear_best();
    for (const v1::Detection& record : honest.detections()) {
      if (record.type() != type) *result.add_detections() = record;
    }
    for (const v1::Detection& best : honest.best()) {
      const auto stand_in = std::ranges::find(of_noise.best(), type, &v1::Detection::type);
      if (best.type() != type) {
        *result.add_best() = best;
      } else if (stand_in != of_noise.best().end()) {
        *result.add_best() = RecordChecker(unit).recompute(*stand_in).value();
      }
    }
    return result;
  };
}

// A volunteer on another machine, who searches whatever samples a lease names.
struct Volunteer {
  TestHost host;
  Search search = search_exactly;
  std::map<std::string, std::string> results = {};  // By the samples' hash.
  std::map<uint64_t, v1::Lease> leases = {};
};

class Omissions : public BedTest {
 protected:
  Volunteer volunteer(const Search& search = search_exactly, const std::string& model = "Model A") {
    Volunteer joined{join("somebody", model), search};
    joined.host.is_local = false;
    return joined;
  }

  void restock() {
    while (stock_.replenish(policy)) {
    }
  }

  // It asks for two units at a time, as gpuclient does.
  void fetch(Volunteer& one) {
    restock();
    const v1::SyncResponse response = sync(one.host, 2 - one.host.held.size());
    for (const v1::Lease& lease : response.leases()) one.leases[lease.id()] = lease;
  }

  std::string samples_hash(const Volunteer& one, uint64_t lease) {
    v1::GetSamplesRequest request;
    request.set_lease_id(lease);
    request.set_sha256(one.leases.at(lease).samples_sha256());
    return permitted_samples(db(), one.host.id, request);
  }

  // Returns the lease, or 0 if there is no work.
  uint64_t work(Volunteer& one) {
    fetch(one);
    if (one.host.held.empty()) return 0;
    const uint64_t lease = one.host.held.begin()->first;
    const std::string hash = samples_hash(one, lease);
    if (!one.results.contains(hash)) {
      v1::Unit unit = one.leases.at(lease).unit();
      unit.mutable_samples()->set_data(folder.load_samples(hash));
      one.results[hash] = one.search(prepare_unit(unit)).SerializeAsString();
    }
    return complete_one(one.host, one.results.at(hash));
  }

  bool is_caught_within(int results, Volunteer& one) {
    for (int i = 0; i < results; ++i) {
      if (verdict(one.host, work(one)).state() == v1::Verdict::REJECTED) return true;
    }
    return false;
  }

  bool is_test(uint64_t lease) {
    return db().integer("SELECT test_id FROM leases WHERE id = ?", lease).has_value();
  }

  uint64_t lease_a_test(Volunteer& one) {
    policy.first_test_within = 1;
    fetch(one);
    const uint64_t lease = one.host.held.begin()->first;
    EXPECT_TRUE(is_test(lease));
    return lease;
  }

  nlohmann::json project_status() {
    return nlohmann::json::parse(
        run_command(folder.root(), {"status", "--json"}).out)["projects"][0];
  }

  size_t sample_files() {
    return std::ranges::count_if(
        std::filesystem::recursive_directory_iterator(folder.sample_folder()),
        [](const auto& entry) { return entry.is_regular_file(); });
  }

  TestStock stock_{folder, db(), [this](const auto& work) { work(db()); }, std::ref(random)};
};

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

TEST_F(Omissions, ATestIsPaidButNeverCountedOrExported) {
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

TEST_F(Omissions, ATestsLeaseDiffersFromItsUnitsOnlyInTheSamples) {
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

TEST_F(Omissions, ATestsPlaceInTheQueueTellsNothing) {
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

TEST_F(Omissions, TheOperatorsMachineGetsNoTests) {
  add_units(30);
  TestHost host = join("operator");
  for (int i = 0; i < 30; ++i) {
    stock_blank_tests();
    complete_one(host);
  }
  EXPECT_EQ(units().done(), 30);
}

TEST_F(Omissions, ANewDeviceWaitsForATestToBeMadeButNotForLong) {
  add_units(5);
  Volunteer one = volunteer();
  EXPECT_EQ(sync(one.host).waits().at(0).reason(), v1::Wait::WORK_DELAYED);
  wait(policy.test_patience);
  for (int i = 0; i < 3; ++i) complete_one(one.host);
  EXPECT_EQ(project_status()["unconfirmed_units"], 3);
  EXPECT_TRUE(is_test(work(one)));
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
  step([](const Context& context) {
    store::RecordingRow row;
    row.project = ProjectId{1};
    const RecordingId recording = store::save_recording(context.db, row, context.now);
    const StreamId stream = store::save_stream(context.db, recording, {});
    const SearchId search = store::save_search(context.db, recording, "{}", false, context.now);
    for (const UnitId unit : {UnitId{1}, UnitId{2}})
      store::save_recording_unit(context.db, {unit, search, stream});
  });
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

TEST_F(Omissions, UnitsThatAllOverflowAreNotTestedForEver) {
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

TEST_F(Omissions, ATestWhoseSamplesAreLostFaultsNobodyAndParksNothing) {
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
