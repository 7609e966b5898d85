// Test units, from the stock to their removal. Their sample files lie among the others, but are in
// no backup, since new ones are soon made.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"
#include "server/store/work/units.h"

namespace chirpgrid::server::store {

// The numbers are stored.
enum class TestState : uint8_t { kInStock = 0, kGiven = 1, kSpent = 2 };

struct TestUnit {
  TestId id{};
  UnitId unit{};
  TestState state = TestState::kSpent;
  AccountId account{};  // 0 unless it was given.
  bool has_every_type = false;
  std::string samples_sha256;
  std::string planted;  // A serialised v1::Result.
};

// `richness` is that of the queue for which it was made.
TestId insert_test(sqlite::Database& db, const TestUnit& test, std::optional<int> richness = {});
TestUnit load_test(sqlite::Database& db, TestId id);
void set_test_state(sqlite::Database& db, TestId test, TestState state);
void give_test(sqlite::Database& db, TestId test, AccountId account);
void delete_test(sqlite::Database& db, TestId test);

std::vector<TestUnit> tests_in_stock(sqlite::Database& db);
// That were made for this queue, of units that are still in it.
std::vector<TestUnit> tests_in_stock(sqlite::Database& db, const Queue& queue);
std::vector<TestUnit> unspent_tests_of(sqlite::Database& db, UnitId unit);
// That no lease or check will need again.
std::vector<TestUnit> needless_tests(sqlite::Database& db, int limit);

// The account's that are not reported yet.
int64_t count_given_tests(sqlite::Database& db, AccountId account);
bool has_unchecked_test(sqlite::Database& db, DeviceId device);
bool has_unchecked_test(sqlite::Database& db, ProjectId project);

// Of the queue's first `limit` units, those with no test in stock. Where there are any that nobody
// has seen, only those.
std::vector<UnitId> units_to_make_tests_of(sqlite::Database& db, const Queue& queue, int limit);

}  // namespace chirpgrid::server::store
