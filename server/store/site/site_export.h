// The rows of the BOINC statistics files. They are read a batch at a time, so that no long
// transaction keeps SQLite from emptying its log.

#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "common/sqlite.h"
#include "server/store/credit/ledger.h"

namespace chirpgrid::server::store {

struct ExportedSubject {
  int64_t id = 0;
  Time created_at;
  std::string name;    // Of a user or team; a host's processor.
  int64_t parent = 0;  // A user's team, or a host's user.
  std::string operating_system;
  int64_t cpu_cores = 0;
  Microcredits credit = 0;
  double recent_credit = 0;
};

using ExportVisitor = std::function<void(const ExportedSubject&)>;

// By id: the teams that have credit, or the listed users or hosts whose owners consent.
void for_each_exported(sqlite::Database& db, Board board, Time now, const ExportVisitor& visit);

// The users or hosts that may have been exported, and that credit sites should now forget. Only
// `id` and `created_at` are set.
void for_each_withdrawn(sqlite::Database& db, Board board, const ExportVisitor& visit);

Microcredits all_credit(sqlite::Database& db);

// Random, and the same for the life of the database.
std::string export_salt(sqlite::Database& db);

}  // namespace chirpgrid::server::store
