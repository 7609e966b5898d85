#include "tests/server/simulation.h"

#include <fmt/ranges.h>

#include <set>

#include "server/base/refusal.h"
#include "server/credit/credit.h"
#include "server/management/management.h"
#include "server/scheduler/intake.h"
#include "server/scheduler/lease_life.h"
#include "server/signals/upkeep.h"
#include "server/store/folder/integrity.h"
#include "server/store/recordings/searches.h"
#include "server/store/work/projects.h"
#include "server/validation/settlement.h"
#include "server/validation/test_stock.h"
#include "tests/server/plain_board.h"
#include "tests/server/planted_unit.h"
#include "tests/server/test_bed.h"

namespace chirpgrid::server {
namespace {

// What a simulated result is. An incomplete one passes alone, and agrees with another like it.
constexpr const char* kRight = "right";
constexpr const char* kIncomplete = "incomplete";
constexpr const char* kInvented = "invented";

constexpr size_t kFleetSize = 40;
constexpr int kEventsPerCommit = 1000;
constexpr int kInspections = 10;
constexpr double kUnitOperations = 4.32e11;  // One credit.

enum class Character : uint8_t { kHonest, kClumsy, kLiar, kColluder };

struct Rig {
  TestHost host;
  Character character = Character::kHonest;
  Time away_until;
};

// A right result has one detection, and so one signal. An incomplete one has no records.
const std::string& right_records() {
  static const std::string records = [] {
    v1::Result result;
    *result.add_detections() = *std::ranges::find(planted_unit().result.detections(),
                                                  v1::Detection::SPIKE, &v1::SetiRecord::type);
    return result.SerializeAsString();
  }();
  return records;
}

CheckOutcome modelled_check(const store::DataFolder& folder, const CheckJob& job) {
  CheckOutcome outcome;
  const std::string upload = store::read_upload(folder.uploads(), job.waiting.upload).value();
  outcome.operations = kUnitOperations;
  outcome.kind = CheckOutcome::Kind::kWrong;
  outcome.records = upload == kInvented ? upload : (upload == kRight ? right_records() : "");
  const bool misses_planted = job.waiting.test != TestId{} && upload == kIncomplete;
  if (upload == kInvented || misses_planted) return outcome;
  outcome.kind = CheckOutcome::Kind::kCorrect;
  for (const CheckJob::Peer& peer : job.peers) {
    CheckOutcome::Comparison& comparison = outcome.comparisons.emplace_back();
    comparison.peer = peer.id;
    if (peer.records == outcome.records) continue;
    if (peer.records.empty()) comparison.peer_fault = kIncomplete;
    if (outcome.records.empty()) outcome.kind = CheckOutcome::Kind::kWrong;
  }
  return outcome;
}

class FleetSimulation {
 public:
  explicit FleetSimulation(uint64_t seed) : bed_(seed) {
    bed_.policy.lease_retention = std::chrono::hours(6);
    bed_.policy.max_deadline = std::chrono::hours(2);
    bed_.policy.backlog_to_slow = 20;
    bed_.policy.backlog_to_stop = 40;
    bed_.policy.max_backlog = 60;
    create_project(bed_.db(), "second", 0);
    while (fleet_.size() < kFleetSize) fleet_.push_back(new_rig());
  }

  std::map<std::string, int64_t> run(int64_t events) {
    for (int64_t done = 0, inspections = 0; done < events;) {
      sqlite::Transaction group(bed_.db());
      add_units_if_few_are_left();
      for (int i = 0; i < kEventsPerCommit && done < events; ++i, ++done) play_event();
      group.commit();
      if (done * kInspections / events == inspections) continue;
      inspections = done * kInspections / events;
      inspect();
    }
    finish_the_work();
    inspect();
    tally_["units"] = units_added_;
    tally_["signals"] = bed_.count("SELECT count(*) FROM signals");
    tally_["rejected"] = bed_.count("SELECT count(*) FROM results WHERE state = 2");
    tally_["reversed"] = bed_.count("SELECT count(*) FROM ledger WHERE credit < 0");
    tally_["replicas"] = bed_.count("SELECT count(*) FROM results WHERE is_replica");
    tally_["tests"] = bed_.count("SELECT count(*) FROM results WHERE test_id NOT NULL");
    return tally_;
  }

 private:
  bool chance(double probability) { return std::bernoulli_distribution(probability)(bed_.random); }
  size_t pick(size_t count) { return bed_.random() % count; }

  Rig new_rig() {
    constexpr std::array kCharacters{Character::kHonest,   Character::kHonest,  Character::kHonest,
                                     Character::kHonest,   Character::kClumsy,  Character::kLiar,
                                     Character::kColluder, Character::kColluder};
    const std::string model = "Model " + std::to_string(pick(4));
    Rig rig;
    rig.character = kCharacters.at(pick(kCharacters.size()));
    const TestHost* friend_of = fleet_.empty() ? nullptr : &fleet_[pick(fleet_.size())].host;
    const bool joins = friend_of != nullptr && !friend_of->key.empty() && chance(0.3);
    rig.host = joins ? bed_.join_account_of(*friend_of, model) : bed_.join("somebody", model);
    rig.host.is_local = chance(0.1);
    if (chance(0.3)) rig.host.devices.push_back(test_device("GPU-1", model));
    note_character(rig);
    return rig;
  }

  void note_character(const Rig& rig) {
    if (rig.character <= Character::kClumsy) honest_.insert(rig.host.id);
  }

  // Batches run dry now and then, which is when stragglers are doubled.
  void add_units_if_few_are_left() {
    if (bed_.count("SELECT sum(units) FROM unit_counts WHERE state = 0") > 100 || chance(0.2))
      return;
    for (const char* project : {"seti-like", "second"}) {
      bed_.add_units(200, planted_unit().unit, project);
    }
    units_added_ += 400;
  }

  void play_event() {
    bed_.now += Seconds(std::uniform_real_distribution<>(0, 2)(bed_.random));
    const size_t roll = pick(1000);
    try {
      if (roll < 100) return check_some();
      if (roll < 120) return keep_house();
      if (roll < 121) return operate();
      Rig& rig = fleet_[pick(fleet_.size())];
      if (roll < 126) return upset(rig);
      if (bed_.now < rig.away_until) rig.away_until -= Seconds(60);
      act(bed_.now < rig.away_until ? fleet_[0] : rig);
    } catch (const Refusal& refusal) {
      ++tally_[refusal.kind() == Refusal::Kind::kTryLater ? "told to try later" : "refused"];
    }
  }

  void keep_house() {
    bed_.wait(Seconds(0));
    bed_.stock_blank_tests();
    TestStock(bed_.folder, bed_.db(), [&](const auto& work) { work(bed_.db()); }, {}).clear_out();
  }

  void act(Rig& rig) {
    if (rig.host.held.empty() || chance(0.3)) return sync(rig);
    const uint64_t lease = rig.host.held.begin()->first;
    if (chance(rig.character == Character::kClumsy ? 0.3 : 0.01)) {
      ++tally_["returned"];
      return bed_.give_back(rig.host, lease, static_cast<v1::ReturnedLease::Cause>(pick(5)));
    }
    if (chance(0.1)) {
      rig.host.held[lease] = std::min(rig.host.held[lease] + 0.2, 1.0);
      return sync(rig);
    }
    const bool cheats = rig.character == Character::kLiar && chance(0.3);
    const char* lie = chance(0.5) ? kInvented : kIncomplete;
    const char* result = rig.character == Character::kColluder ? kIncomplete : kRight;
    std::swap(rig.host.devices.front(), rig.host.devices[pick(rig.host.devices.size())]);
    bed_.report(rig.host, lease, cheats ? lie : result);
    if (chance(0.05)) {  // The acknowledgement is lost, so it will report again.
      rig.host.held[lease] = 1;
      ++tally_["repeated"];
    }
  }

  void sync(Rig& rig) {
    const v1::SyncResponse response = bed_.send(rig.host, rig.host.sync_request(1 + pick(4)));
    if (chance(0.05)) {
      ++tally_["lost replies"];
    } else if (response.cloned()) {
      ++tally_["clones"];
      for (const auto& [lease, fraction] : std::map(rig.host.held)) {
        if (fraction == 1 && rig.character <= Character::kClumsy)
          bed_.report(rig.host, lease, kRight);
      }
      v1::RegisterRequest request = register_request("");
      request.set_cloned_host_token(rig.host.token);
      rig.host = bed_.join(request, rig.host.devices[0].model());
      rig.host.is_local = false;
      note_character(rig);
    } else {
      rig.host.take(response);
    }
  }

  void upset(Rig& rig) {
    switch (pick(6)) {
      case 0:
        ++tally_["vanished"];
        rig = new_rig();
        break;
      case 1:
        rig.away_until = bed_.now + Seconds(pick(20'000));
        break;
      case 2:
        rig = fleet_[pick(fleet_.size())];
        rig.host.restart(bed_.random() | 1);
        break;
      case 3:
        rig.host.restart(bed_.random() | 1);
        rig.host.held.clear();
        break;
      case 4:
        rig.host.devices[0].set_driver(std::to_string(pick(3)));
        break;
      default: {  // It reports on a neighbour's lease.
        const TestHost& victim = fleet_[pick(fleet_.size())].host;
        if (victim.id == rig.host.id || victim.held.empty()) break;
        bed_.report(rig.host, victim.held.begin()->first, kRight);
        throw std::runtime_error("a host reported another's lease");
      }
    }
  }

  // A check begins in one event and is settled in a later one, unless the server dies in between.
  void check_some() {
    if (chance(0.02)) checking_.clear();
    bed_.step([&](const Context& context) {
      for (const CheckJob& job : checking_) {
        settle_check(context, job.waiting.result, modelled_check(bed_.folder, job));
      }
      checking_ = next_check_jobs(context, {}, static_cast<int>(pick(16)));
    });
  }

  void operate() {
    const HostId host = fleet_[pick(fleet_.size())].host.id;
    bed_.step([&](const Context& context) {
      Project project = store::all_projects(context.db)[pick(2)];
      project.paused = chance(0.15);
      store::update_project(context.db, project);
      tally_["parked"] += retry_parked_units(context, project);
      cancel_a_leased_unit(context);
      if (chance(0.8)) return;
      ban_host(context, host, true);
      for (const ResultId result : store::live_results_of(context.db, host)) {
        tally_["recalled"] += recall_result(context, result) ? 1 : 0;
      }
      ban_host(context, host, false);
    });
  }

  void cancel_a_leased_unit(const Context& context) {
    const auto unit = context.db.integer("SELECT max(unit_id) FROM leases WHERE state = 0");
    if (!unit) return;
    store::cancel_unit(context.db, UnitId{*unit});
    refresh_unit(context, UnitId{*unit});
    ++tally_["cancelled"];
  }

  void finish_the_work() {
    fleet_.clear();
    TestHost finisher = bed_.join("finisher");
    honest_.insert(finisher.id);
    for (int idle_rounds = 0; idle_rounds < 5; ++idle_rounds) {
      bed_.wait(std::chrono::hours(3));
      bed_.step([&](const Context& context) {
        for (Project project : store::all_projects(context.db)) {
          project.paused = false;
          store::update_project(context.db, project);
          retry_parked_units(context, project);
        }
      });
      do {
        while (store::count_checks(bed_.db()) > 0) check_some();
        for (const auto& [lease, fraction] : std::map(finisher.held)) {
          bed_.report(finisher, lease, kRight);
          idle_rounds = 0;
        }
      } while (!bed_.sync(finisher, 10).leases().empty());
    }
    require(bed_.count("SELECT count(*) FROM units WHERE state = 3 OR cancelled") == units_added_,
            "a unit was lost");
  }

  void inspect() {
    update_signals(bed_.folder);
    require(bed_.count("SELECT count(*) FROM (SELECT 1 FROM (SELECT unit_id, -1 AS n FROM signals "
                       "UNION ALL SELECT id, 1 FROM units JOIN result_records USING (result_id) "
                       "WHERE length(records) > 0) GROUP BY unit_id HAVING sum(n) != 0)") == 0,
            "the signals are not those of the standing results");
    const std::vector<std::string> faults = store::bookkeeping_faults(bed_.db());
    require(faults.empty(), fmt::format("{}", fmt::join(faults, "; ")));
    const std::string board_fault = leaderboard_fault(bed_.db(), boards_, bed_.now);
    require(board_fault.empty(), board_fault);
    sqlite::Rows faulted = bed_.db().query(
        "SELECT DISTINCT host_id FROM results r JOIN devices d ON d.id = device_id WHERE state = "
        "2");
    while (faulted.next()) {
      require(!honest_.contains(HostId{faulted.integer(0)}), "an honest host was faulted");
    }
    require(
        bed_.count(
            "SELECT count(*) FROM result_records WHERE CAST(records AS TEXT) = 'invented'") == 0,
        "an invented result was accepted");
    require(bed_.count("SELECT count(*) FROM (SELECT 1 FROM results JOIN result_records "
                       "ON result_id = id WHERE state = 1 GROUP BY unit_id "
                       "HAVING count(DISTINCT records) > 1)") == 0,
            "an incomplete result stands beside a right one");
    require(
        bed_.count("SELECT count(*) FROM (SELECT 1 FROM ledger JOIN results r ON r.id = result_id "
                   "GROUP BY lease_id HAVING sum(ledger.credit) NOT IN (0, 1000000))") == 0,
        "a lease was paid twice");
  }

  static void require(bool holds, const std::string& fault) {
    if (!holds) throw std::runtime_error(fault);
  }

  TestBed bed_;
  Leaderboards boards_{bed_.folder};
  std::vector<Rig> fleet_;
  std::set<HostId> honest_;
  std::vector<CheckJob> checking_;
  int64_t units_added_ = 0;
  std::map<std::string, int64_t> tally_;
};

}  // namespace

std::map<std::string, int64_t> simulate_fleet(uint64_t seed, int64_t events) {
  return FleetSimulation(seed).run(events);
}

}  // namespace chirpgrid::server
