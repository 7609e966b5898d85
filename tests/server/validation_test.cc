// Trust, replicas and reversal, with the real checker.

#include "server/credit/credit.h"
#include "server/store/accounts/devices.h"
#include "server/store/work/leases.h"
#include "server/validation/settlement.h"
#include "tests/server/expectations.h"
#include "tests/server/planted_unit.h"
#include "workunits/seti/exact/judge.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid::server {
namespace {

class Validation : public BedTest {
 protected:
  static std::string right() { return planted_unit().result.SerializeAsString(); }
  static std::string incomplete() {
    return result_omitting(planted_unit().result, v1::Detection::GAUSSIAN).SerializeAsString();
  }
  static std::string altered() {
    v1::Result result = planted_unit().result;
    result.mutable_detections(0)->set_peak_power(result.detections(0).peak_power() * 1.001);
    return result.SerializeAsString();
  }

  int64_t good_replicas(const TestHost& host) {
    return store::load_device(db(), store::devices_of(db(), host.id).back()).good_replicas;
  }
};

TEST_F(Validation, TwoColludingAccountsWithTheSameWrongResultBothFail) {
  add_units(1, planted_unit().unit);
  for (const char* name : {"eve", "mallory"}) {
    TestHost host = join(name);
    const v1::Verdict verdict = this->verdict(host, complete_one(host, altered()));
    EXPECT_EQ(verdict.state(), v1::Verdict::REJECTED);
    EXPECT_THAT(verdict.reason(), HasSubstr("wrong peak power"));
    EXPECT_EQ(credit(host), 0);
    wait(1min);
  }
  EXPECT_EQ(units().queued(), 1);
}

TEST_F(Validation, AReplicaCatchesAnOmittedDetectionWhicheverComesFirst) {
  for (const bool lazy_first : {true, false}) {
    add_units(1, planted_unit().unit);
    TestHost first = join("first");
    TestHost second = join("second", "Model B");
    const uint64_t first_lease = complete_one(first, lazy_first ? incomplete() : right());
    EXPECT_EQ(verdict(first, first_lease).state(), v1::Verdict::ACCEPTED);
    const uint64_t second_lease = complete_one(second, lazy_first ? right() : incomplete());
    const v1::Verdict lazy =
        lazy_first ? verdict(first, first_lease) : verdict(second, second_lease);
    EXPECT_EQ(lazy.state(), v1::Verdict::REJECTED);
    EXPECT_THAT(lazy.reason(), HasSubstr("leaves out the gaussian"));
    EXPECT_EQ(credit(lazy_first ? first : second), 0);
    EXPECT_GT(credit(lazy_first ? second : first), 0);
    wait(25h);
  }
  EXPECT_EQ(units().done(), 2);
}

TEST_F(Validation, AReplicaCatchesASkippedTripletSearch) {
  add_units(1, planted_unit().unit);
  TestHost lazy = join("lazy");
  TestHost honest = join("honest", "Model B");
  const uint64_t lease = complete_one(
      lazy,
      result_without_search(planted_unit().prepared, v1::Detection::TRIPLET).SerializeAsString());
  EXPECT_EQ(verdict(lazy, lease).state(), v1::Verdict::ACCEPTED);
  complete_one(honest, right());
  EXPECT_THAT(verdict(lazy, lease).reason(), HasSubstr("the triplet"));
  EXPECT_EQ(credit(lazy), 0);
}

TEST_F(Validation, AFaultReopensUnitsBackToTheLastGoodReplica) {
  policy.probation_replicas = 1;
  policy.replica_fraction = 0;
  add_units(10);
  TestHost host = join("failing");
  TestHost witness = join("witness");
  const uint64_t vouched_for = complete_one(host);
  complete_one(witness);
  EXPECT_EQ(good_replicas(host), 1);
  const double trusted_credit = credit(host);
  const uint64_t doubtful = complete_one(host);
  complete_one(host);
  EXPECT_EQ(units().done(), 3);

  complete_one(host, "not a result");
  EXPECT_EQ(verdict(host, vouched_for).state(), v1::Verdict::ACCEPTED);
  EXPECT_EQ(verdict(host, doubtful).state(), v1::Verdict::WITHDRAWN);
  EXPECT_EQ(credit(host), trusted_credit);
  EXPECT_EQ(good_replicas(host), 0);
  EXPECT_EQ(units().done(), 1);
  EXPECT_EQ(units().queued(), 9);
  EXPECT_EQ(count("SELECT count(*) FROM ledger WHERE credit < 0"), 2);
}

TEST_F(Validation, TrustBelongsToOneDeviceAndDriver) {
  add_units(5);
  TestHost host = join("a");
  TestHost witness = join("b");
  const uint64_t before_upgrade = complete_one(host);
  complete_one(witness);
  complete_one(host);
  host.devices[0].set_driver("590.2");
  complete_one(host, "not a result");
  EXPECT_EQ(count("SELECT good_replicas FROM devices WHERE driver = '590.2'"), 0);
  EXPECT_EQ(count("SELECT sum(good_replicas) FROM devices"), 2);
  EXPECT_EQ(verdict(host, before_upgrade).state(), v1::Verdict::ACCEPTED);
  EXPECT_EQ(units().done(), 2);
}

TEST_F(Validation, AReplicaPrefersAnotherAccountAndModelButSettlesForLess) {
  add_units(1);
  TestHost host = join("a");
  TestHost same_account = join_account_of(host, "Model B");
  TestHost same_model = join("b");
  TestHost different = join("c", "Model B");
  sync(different, 0);
  complete_one(host);
  const auto would_get_it = [&](TestHost& other) {
    const v1::SyncResponse response = sync(other);
    for (const v1::Lease& lease : response.leases()) {
      give_back(other, lease.id(), v1::ReturnedLease::HANDED_BACK);
    }
    return response.leases_size() == 1;
  };
  EXPECT_TRUE(would_get_it(different));
  EXPECT_FALSE(would_get_it(same_model));
  wait(11min);
  EXPECT_TRUE(would_get_it(same_model));
  EXPECT_FALSE(would_get_it(same_account));
  wait(10min);
  EXPECT_TRUE(would_get_it(same_account));
  EXPECT_FALSE(would_get_it(host));
  EXPECT_EQ(units().done(), 1);
}

TEST_F(Validation, AHostsSecondGpuGetsItsReplicasButItsCpuDoesNot) {
  add_units(1);
  TestHost host = join("a");
  complete_one(host);
  wait(1h);
  host.devices.push_back(test_device("cpu"));
  EXPECT_EQ(sync(host).leases_size(), 0);
  host.devices.push_back(test_device("GPU-second"));
  const v1::SyncResponse response = sync(host);
  ASSERT_EQ(response.leases_size(), 1);
  EXPECT_EQ(response.leases(0).device_uuid(), "GPU-second");
  EXPECT_THAT(response.leases(0).barred_devices(),
              testing::ElementsAre(host.devices[0].uuid(), "cpu"));
}

TEST_F(Validation, AGpuThatTakesOverItsOwnReplicaEarnsNothingAndTheReplicaIsStillWanted) {
  add_units(1);
  TestHost host = join("a");
  complete_one(host);
  const double paid = credit(host);
  host.devices.push_back(test_device("GPU-second"));
  EXPECT_THAT(verdict(host, complete_one(host)).reason(), HasSubstr("searched the unit already"));
  EXPECT_EQ(credit(host), paid);
  EXPECT_EQ(count("SELECT sum(good_replicas) FROM devices"), 0);
  std::swap(host.devices[0], host.devices[1]);
  complete_one(host);
  EXPECT_EQ(credit(host), 2 * paid);
  EXPECT_EQ(count("SELECT count(*) FROM devices WHERE good_replicas > 0"), 2);
}

TEST_F(Validation, WhereArithmeticCannotDecideAThirdCopyDoesAndNobodyIsBlamed) {
  add_units(1);
  std::vector<TestHost> hosts{join("a"), join("b"), join("c")};
  complete_one(hosts[0]);
  const auto settle = [&](TestHost& host, int64_t result, std::vector<bool> undecided) {
    report(host, lease_one(host));
    CheckOutcome outcome;
    outcome.kind = CheckOutcome::Kind::kCorrect;
    for (size_t i = 0; i < undecided.size(); ++i) {
      outcome.comparisons.push_back({static_cast<ResultId>(i + 1), std::nullopt, undecided[i]});
    }
    step([&](const Context& context) { settle_check(context, ResultId{result}, outcome); });
  };
  settle(hosts[1], 2, {true});
  EXPECT_THAT(sync(hosts[0]).leases(), IsEmpty());
  EXPECT_THAT(sync(hosts[1]).leases(), IsEmpty());
  settle(hosts[2], 3, {true, false});
  EXPECT_EQ(store::standing_result(db(), UnitId{1}), ResultId{3});
  EXPECT_EQ(good_replicas(hosts[0]), 0);
  EXPECT_EQ(good_replicas(hosts[1]), 1);
  EXPECT_GT(credit(hosts[0]), 0);
}

TEST_F(Validation, AnOverflowPaysForThePairsItCovered) {
  v1::Unit unit = planted_unit().unit;
  unit.mutable_narrowband()->set_max_signals(5);
  add_units(1, unit);
  const PreparedUnit prepared = prepare_unit(unit);
  const v1::Result result = search_exactly(prepared);
  TestHost host = join("a");
  complete_one(host, result.SerializeAsString());
  const double covered = prepared.plan.operations(PairRange{0, result.detections(4).pair() + 1});
  EXPECT_EQ(credit(host), in_credits(credit_for(covered)));
  EXPECT_LT(covered, prepared.plan.total_operations() / 2);
}

TEST_F(Validation, DamageOnTheServerIsNeverBlamedOnAHost) {
  add_units(1);
  TestHost host = join("a");
  const uint64_t lost = lease_one(host);
  report(host, lost);
  root.write("data/uploads/1", "overwritten");
  check_all();
  EXPECT_EQ(verdict(host, lost).state(), v1::Verdict::WITHDRAWN);

  const std::string sha256 = store::unit_input(db(), UnitId{1}).samples_sha256;
  root.write(folder.samples(sha256), std::string(8192, 'x'));
  const uint64_t lease = complete_one(host);
  EXPECT_EQ(verdict(host, lease).state(), v1::Verdict::PENDING);
  add_units(0);  // Mends the file.
  wait(2min);
  check_all();
  EXPECT_EQ(verdict(host, lease).state(), v1::Verdict::ACCEPTED);
  EXPECT_EQ(count("SELECT sum(strikes) FROM devices"), 0);
}

TEST_F(Validation, OldReplicasAreFoundBehindManyThatAreStillChoosy) {
  policy.replica_fraction = 1;
  add_units(100);
  TestHost host = join("cluster");
  TestHost second_card = join_account_of(host);
  TestHost laptop = join("laptop", "Model B");
  for (int i = 0; i < 100; ++i) {
    sync(laptop, 0);
    complete_one(host);
    now += 15s;
  }
  EXPECT_EQ(sync(second_card, 2).leases_size(), 2);
}

TEST_F(Validation, ACardIsNotItsOwnReplicaInItsNextJob) {
  add_units(1);
  TestHost job = join("cluster");
  TestHost next_job = join_account_of(job);
  next_job.devices = job.devices;
  complete_one(job);
  EXPECT_THAT(sync(next_job).leases(), IsEmpty());
}

TEST_F(Validation, NamingAnotherDeviceDoesNotSpareTheLeasedOne) {
  add_units(2);
  TestHost host = join("sly");
  const uint64_t lease = lease_one(host);
  TestHost disguised = host;
  disguised.devices = {test_device("other")};
  report(disguised, lease, "not a result");
  check_all();
  EXPECT_EQ(sync(host).waits().at(0).reason(), v1::Wait::DEVICE_RESTING);
}

TEST_F(Validation, ALongReversalIsDoneInSteps) {
  stop_replicas();
  add_units(251);
  TestHost host = join("alone");
  for (int i = 0; i < 250; ++i) complete_one(host);
  complete_one(host, "not a result");
  EXPECT_EQ(units().done(), 50);
  wait(1s);
  EXPECT_EQ(units().done(), 0);
  EXPECT_EQ(credit(host), 0);
}

TEST_F(Validation, AnUnpaidCopyIsPaidWhenItTakesOver) {
  add_units(1);
  TestHost late = join("a");
  TestHost prompt = join_account_of(late);
  const uint64_t lease = lease_one(late);
  wait(16min);
  complete_one(prompt);
  report(late, lease);
  check_all();
  const double one_unit = credit(late);
  step([](const Context& context) { recall_result(context, ResultId{1}); });
  EXPECT_EQ(verdict(late, lease).credit(), one_unit);
  EXPECT_EQ(credit(late), one_unit);
}

TEST_F(Validation, RecallingTheOnlyWitnessCallsForANewReplica) {
  add_units(1, planted_unit().unit);
  TestHost eve = join("eve");
  TestHost mallory = join("mallory");
  const uint64_t lease = complete_one(eve, incomplete());
  complete_one(mallory, incomplete());
  EXPECT_EQ(good_replicas(eve), 1);
  step([](const Context& context) { recall_result(context, ResultId{2}); });
  EXPECT_EQ(good_replicas(eve), 0);
  TestHost honest = join("honest");
  complete_one(honest, right());
  EXPECT_EQ(verdict(eve, lease).state(), v1::Verdict::REJECTED);
}

}  // namespace
}  // namespace chirpgrid::server
