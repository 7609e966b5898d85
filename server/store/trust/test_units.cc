#include "server/store/trust/test_units.h"

#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

std::string select_tests(std::string_view where) {
  return "SELECT t.id, unit_id, t.state, account_id, has_every_type, samples_sha256, planted "
         "FROM test_units t CROSS JOIN units u ON u.id = unit_id WHERE " +
         std::string(where);
}

}  // namespace

TestId insert_test(sqlite::Database& db, const TestUnit& test, std::optional<int> richness) {
  db.run(
      "INSERT INTO test_units (unit_id, state, has_every_type, samples_sha256, planted, richness) "
      "VALUES (?, ?, ?, ?, ?, ?)",
      test.unit, test.state, test.has_every_type, test.samples_sha256, sqlite::Blob{test.planted},
      richness);
  return TestId{db.last_insert_id()};
}

TestUnit load_test(sqlite::Database& db, TestId id) {
  return only_row<TestUnit>(db.query(select_tests("t.id = ?"), id));
}

void set_test_state(sqlite::Database& db, TestId test, TestState state) {
  db.run("UPDATE test_units SET state = ? WHERE id = ?", state, test);
}

void give_test(sqlite::Database& db, TestId test, AccountId account) {
  db.run("UPDATE test_units SET state = 1, account_id = ? WHERE id = ?", account, test);
}

void delete_test(sqlite::Database& db, TestId test) {
  db.run("DELETE FROM test_units WHERE id = ?", test);
}

std::vector<TestUnit> tests_in_stock(sqlite::Database& db) {
  return all_rows<TestUnit>(db.query(select_tests("t.state = 0")));
}

std::vector<TestUnit> tests_in_stock(sqlite::Database& db, const Queue& queue) {
  return all_rows<TestUnit>(
      db.query(select_tests("t.state = 0 AND u.state = 0 AND project_id = ? AND analysis = ? "
                            "AND t.richness IS ?"),
               queue.project, queue.analysis, queue.richness));
}

std::vector<TestUnit> unspent_tests_of(sqlite::Database& db, UnitId unit) {
  return all_rows<TestUnit>(db.query(select_tests("unit_id = ? AND t.state != 2"), unit));
}

std::vector<TestUnit> needless_tests(sqlite::Database& db, int limit) {
  return all_rows<TestUnit>(
      db.query(select_tests("(t.state = 2 OR u.state > 2) "
                            "AND NOT EXISTS (SELECT 1 FROM leases "
                            "  WHERE test_id = t.id AND test_id NOT NULL AND state <= 1) "
                            "AND NOT EXISTS (SELECT 1 FROM results "
                            "  WHERE unit_id = u.id AND test_id = t.id AND state = 0) LIMIT ?"),
               limit));
}

int64_t count_given_tests(sqlite::Database& db, AccountId account) {
  return only_row<int64_t>(
      db.query("SELECT count(*) FROM test_units WHERE account_id = ? AND state = 1", account));
}

bool has_unchecked_test(sqlite::Database& db, DeviceId device) {
  return db.exists("SELECT 1 FROM results WHERE device_id = ? AND test_id NOT NULL AND state = 0",
                   device);
}

bool has_unchecked_test(sqlite::Database& db, ProjectId project) {
  return db.exists(
      "SELECT 1 FROM results r INDEXED BY unchecked_tests CROSS JOIN units u "
      "ON u.id = unit_id WHERE test_id NOT NULL AND r.state = 0 AND project_id = ? LIMIT 1",
      project);
}

std::vector<UnitId> units_to_make_tests_of(sqlite::Database& db, const Queue& queue, int limit) {
  return all_rows<UnitId>(db.query(
      "WITH untested AS (SELECT * FROM (SELECT id, was_leased FROM " + units_of_queue(queue) +
          "    ORDER BY available_at, id LIMIT ?4) "
          "  WHERE id NOT IN (SELECT unit_id FROM test_units WHERE state = 0 AND richness IS ?3)) "
          "SELECT id FROM untested WHERE was_leased = (SELECT min(was_leased) FROM untested)",
      queue.project, queue.analysis, queue.richness, limit));
}

}  // namespace chirpgrid::server::store
