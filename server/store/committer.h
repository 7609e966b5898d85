#pragma once

#include <exception>
#include <functional>
#include <vector>

#include "server/store/folder/upload_spool.h"
#include "server/store/job_queue.h"
#include "server/store/writer.h"

namespace chirpgrid::server::store {

// Group commit. One thread runs all waiting jobs in one transaction, syncs once, and only then
// tells each job how it went. A job that throws is rolled back alone. Its destructor finishes
// the jobs that wait.
class Committer {
 public:
  struct Job {
    std::function<void(sqlite::Database&, UploadSpool&)> work;
    // Gets null once the work is on disk. It runs on the committer's thread and must not throw.
    std::function<void(const std::exception_ptr&)> done;
  };

  explicit Committer(const DataFolder& folder);

  // For any thread.
  void submit(Job job) { queue_.submit(std::move(job)); }
  // Waits until the work is on disk, and throws its failure. Not for the committer's own thread.
  void transact(const std::function<void(sqlite::Database&)>& work);

 private:
  void run(const std::vector<Job>& jobs);
  std::vector<std::exception_ptr> commit(const std::vector<Job>& jobs);

  Writer writer_;
  UploadSpool spool_;
  JobQueue<Job> queue_;
};

}  // namespace chirpgrid::server::store
