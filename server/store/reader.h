#pragma once

#include <functional>
#include <utility>

#include "server/store/folder/data_folder.h"
#include "server/store/job_queue.h"

namespace chirpgrid::server::store {

// A thread with a connection of its own, so that slow reads hold up no commit. Its destructor
// finishes the jobs that wait.
class Reader {
 public:
  using Job = std::function<void(sqlite::Database&)>;  // It must not throw.

  explicit Reader(const DataFolder& folder)
      : db_(folder.open()), queue_(1, [this](const std::vector<Job>& jobs) { jobs[0](db_); }) {}

  // For any thread. Says no if too many jobs wait.
  bool submit(Job job) { return queue_.submit(std::move(job), kMaxWaiting); }

 private:
  static constexpr size_t kMaxWaiting = 512;

  sqlite::Database db_;
  JobQueue<Job> queue_;
};

// From now on, any write through this connection fails.
void make_read_only(sqlite::Database& db);

// It changes whenever another connection has written.
int64_t data_version(sqlite::Database& db);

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
