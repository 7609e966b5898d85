// What keeps the site's connections harmless.

#pragma once

#include "common/sqlite.h"

namespace chirpgrid::server::store {

// From now on, any write through this connection fails.
void make_read_only(sqlite::Database& db);

// While it lives, the connection's statements may do a second or two of work in all. After
// that they throw sqlite::Error. It counts SQLite's steps, so a busy machine gets the same answers.
class WorkBudget {
 public:
  explicit WorkBudget(sqlite::Database& db);
  WorkBudget(const WorkBudget&) = delete;
  WorkBudget& operator=(const WorkBudget&) = delete;
  ~WorkBudget();

 private:
  sqlite::Database& db_;
  int rounds_left_;
};

}  // namespace chirpgrid::server::store
