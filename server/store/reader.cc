#include "server/store/reader.h"

#include <sqlite3.h>

namespace chirpgrid::server::store {
namespace {

constexpr int kStepsPerRound = 1000;
constexpr int kRoundsInBudget = 20'000;

int is_budget_spent(void* rounds_left) { return --*static_cast<int*>(rounds_left) < 0 ? 1 : 0; }

}  // namespace

void make_read_only(sqlite::Database& db) { db.execute("PRAGMA query_only=ON"); }

WorkBudget::WorkBudget(sqlite::Database& db) : db_(db), rounds_left_(kRoundsInBudget) {
  sqlite3_progress_handler(db_.handle(), kStepsPerRound, is_budget_spent, &rounds_left_);
}

WorkBudget::~WorkBudget() { sqlite3_progress_handler(db_.handle(), 0, nullptr, nullptr); }

int64_t data_version(sqlite::Database& db) { return db.integer("PRAGMA data_version").value(); }

}  // namespace chirpgrid::server::store
