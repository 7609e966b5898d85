#include "tests/server/bench/crowd.h"

#include <fmt/core.h>

#include "server/scheduler/intake.h"
#include "server/store/credit/history.h"

namespace chirpgrid::server {
namespace {

// Half keep the name that they were given, so that a search for it matches very many.
constexpr std::string_view kPeople = R"sql(
  CREATE TEMP VIEW crowd AS WITH RECURSIVE n (i) AS (
    VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < {accounts}) SELECT i FROM n;
  INSERT INTO teams SELECT i, 'team ' || i, 0 FROM crowd WHERE i <= 1 + {accounts} / 20;
  INSERT INTO models (id, name) SELECT i, 'Card ' || i FROM crowd WHERE i <= 500;
  INSERT INTO accounts (id, name, key_hash, team_id, created_at)
    SELECT i, iif(random() & 1, 'volunteer-' || i, 'Ms ' || hex(randomblob(5))), format('%064d', i),
      iif(i % 2, 1 + i / 20, NULL), 0 FROM crowd;
  INSERT INTO hosts (id, account_id, created_at, seen_at) SELECT i, i, 0, 0 FROM crowd;
  INSERT INTO ledger
    SELECT NULL, i - 2 * {accounts}, project, a.id, team_id, a.id, 1 + i % 500,
      1 + abs(random() % 1000000000), {now} - 60 * 86400.0 * (1 - 1.0 * i / {accounts})
    FROM (SELECT i, 1 AS project FROM crowd) JOIN accounts a ON a.id = 1 + i * 7919 % {accounts};
  INSERT INTO ledger
    SELECT NULL, result_id - {accounts}, 2, account_id, team_id, host_id, model_id, credit, {now}
    FROM ledger WHERE id % 10 = 0;
)sql";

}  // namespace

void add_crowd(TestBed& bed, int64_t accounts) {
  sqlite::Database& db = bed.db();
  create_project(db, "second", 0);
  db.execute("PRAGMA foreign_keys=OFF");
  bed.step([&](const Context& context) {
    db.execute(fmt::format(kPeople, fmt::arg("accounts", accounts),
                           fmt::arg("now", context.now.time_since_epoch().count())));
    int board = 0;
    for (const char* subject : {"project_id", "account_id", "team_id", "host_id", "model_id"}) {
      db.execute(
          fmt::format("INSERT INTO totals SELECT {0}, {1}, project_id, sum(credit), count(*), "
                      "sum(credit) / 1e7, max(entered_at) FROM ledger WHERE {1} GROUP BY 2, 3",
                      board++, subject));
    }
    // Summing all of it by time would take minutes. The last day gives the table some size.
    db.run("UPDATE history_mark SET ledger_id = ?", accounts - accounts / 60);
    while (bed.count("SELECT ledger_id FROM history_mark") < accounts) store::extend_history(db);
    db.execute("UPDATE history_mark SET ledger_id = (SELECT max(id) FROM ledger)");
  });
  db.execute("PRAGMA foreign_keys=ON");
}

std::vector<std::string> crowd_queries(int64_t accounts) {
  return {"board: USER",
          fmt::format("offset: {}", accounts - 1000),
          fmt::format("order: RECENT offset: {} limit: 1000", accounts / 2),
          fmt::format("order: RECENT around_id: {}", accounts / 3),
          "order: DAY",
          fmt::format("order: MONTH offset: {}", accounts / 3),
          "order: WEEK project: 'second'",
          "search: 'volunteer-4242'",
          "search: 'nobody'",
          "search: '1'",
          fmt::format("search: 'volunteer' offset: {}", accounts * 4 / 10),
          "board: TEAM order: MONTH search: 'team 1'",
          fmt::format("board: HOST offset: {} limit: 1000", accounts / 2),
          fmt::format("board: HOST search: 'e' offset: {}", accounts / 2),
          "board: DEVICE limit: 1000"};
}

}  // namespace chirpgrid::server
