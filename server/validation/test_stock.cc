#include "server/validation/test_stock.h"

#include "common/crypto.h"
#include "common/sleep.h"
#include "server/base/throttled_log.h"
#include "server/store/recordings/searches.h"
#include "server/store/trust/test_units.h"
#include "server/store/work/projects.h"
#include "server/store/work/sharing.h"
#include "workunits/analysis.h"

namespace chirpgrid::server {
namespace {

// A device's first test has every type. A cheat who skips one search might know such a unit by what
// the others find, so later ones may have a single type.
constexpr int kStockWithEveryType = 2;
constexpr int kStockWithOneType = 1;
constexpr int kClearedAtOnce = 500;
constexpr std::chrono::milliseconds kStockInterval{200};
constexpr std::chrono::seconds kClearingInterval{10};
constexpr std::chrono::seconds kRestAfterError{5};

uint64_t unguessable_number() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>()(entropy);
}

}  // namespace

TestStock::TestStock(store::DataFolder folder, sqlite::Database& reader, Transact transact,
                     Random random)
    : folder_(std::move(folder)),
      reader_(reader),
      transact_(std::move(transact)),
      random_(std::move(random)) {}

bool TestStock::replenish(const Policy& policy) {
  bool made = false;
  for (const Project& project : store::all_projects(reader_)) {
    if (project.paused) continue;
    for (const store::Queue& queue : store::queues_with_units(reader_, project.id)) {
      made |= replenish(queue, policy);
      // Hosts that are short of traffic draw from this part, so their tests must come from it too.
      const store::Queue part = store::richest_part(reader_, queue, policy.shuffled_units).queue;
      if (part.richness) made |= replenish(part, policy);
    }
  }
  return made;
}

bool TestStock::replenish(const store::Queue& queue, const Policy& policy) {
  const std::vector<store::TestUnit> stock = store::tests_in_stock(reader_, queue);
  const auto full = std::ranges::count(stock, true, &store::TestUnit::has_every_type);
  if (full >= kStockWithEveryType && std::ssize(stock) - full >= kStockWithOneType) return false;
  const std::vector<UnitId> units =
      store::units_to_make_tests_of(reader_, queue, policy.shuffled_units);
  if (units.empty()) return false;
  UnitId unit = units[random_() % units.size()];
  // A draw from the head of the queue brings the unit's whole bundle into play.
  const std::vector<UnitId> mates = store::unseen_bundle_mates(reader_, unit);
  if (!mates.empty()) unit = mates[random_() % mates.size()];
  return make_test(unit, full < kStockWithEveryType, queue.richness);
}

bool TestStock::make_test(UnitId unit_id, bool has_every_type, std::optional<int> richness) {
  const UnitInput input = store::unit_input(reader_, unit_id);
  auto unit = parse_message<v1::Unit>(input.settings);
  unit.mutable_samples()->set_data(folder_.load_samples(input.samples_sha256));
  const auto samples = analysis_of(unit).plant(unit, has_every_type, random_());
  if (!samples) return false;

  store::TestUnit test;
  test.unit = unit_id;
  test.has_every_type = has_every_type;
  test.samples_sha256 = sha256_hex(samples->data);
  test.planted = samples->planted;
  // It starts as spent, so that a crash leaves no file that nothing would clear out.
  transact_([&](sqlite::Database& db) { test.id = store::insert_test(db, test, richness); });
  folder_.save_samples(test.samples_sha256, samples->data);
  transact_([&](sqlite::Database& db) {
    if (store::unit_facts(db, unit_id).state != UnitState::kQueued) return;
    store::set_test_state(db, test.id, store::TestState::kInStock);
  });
  return true;
}

void TestStock::clear_out() {
  // After a backup is restored, the stock has no samples.
  for (const store::TestUnit& test : store::tests_in_stock(reader_)) {
    if (std::filesystem::exists(folder_.samples(test.samples_sha256))) continue;
    transact_([&](sqlite::Database& db) {
      store::set_test_state(db, test.id, store::TestState::kSpent);
    });
  }
  if (store::needless_tests(reader_, 1).empty()) return;
  transact_([&](sqlite::Database& db) {
    for (const store::TestUnit& test : store::needless_tests(db, kClearedAtOnce)) {
      if (!store::are_samples_needed(db, test.samples_sha256)) {
        std::filesystem::remove(folder_.samples(test.samples_sha256));
      }
      store::delete_test(db, test.id);
    }
  });
}

void keep_test_stock(const std::stop_token& stop, const store::DataFolder& folder,
                     store::Committer& committer, bool has_hosts_to_test) {
  std::optional<sqlite::Database> reader;
  for (auto next_clearing = std::chrono::steady_clock::now(); !stop.stop_requested();) {
    Seconds rest = has_hosts_to_test ? Seconds(kStockInterval) : kClearingInterval;
    try {
      if (!reader) reader = folder.open();
      TestStock stock(folder, *reader, std::bind_front(&store::Committer::transact, &committer),
                      unguessable_number);
      if (std::chrono::steady_clock::now() >= next_clearing) {
        stock.clear_out();
        next_clearing = std::chrono::steady_clock::now() + kClearingInterval;
      }
      if (has_hosts_to_test && stock.replenish(committer.policy())) continue;
    } catch (const std::exception& error) {
      log_recurring_error(std::string("cannot make test units: ") + error.what());
      rest = kRestAfterError;
    }
    sleep_unless_stopped(stop, rest);
  }
}

}  // namespace chirpgrid::server
