#pragma once

#include <exception>
#include <functional>
#include <vector>

#include "server/base/context.h"
#include "server/store/folder/upload_spool.h"
#include "server/store/job_queue.h"
#include "server/store/writer.h"

namespace chirpgrid::server::store {

// Group commit. One thread runs all waiting jobs in one transaction, syncs once, and only then
// tells each job how it went. A job that throws is rolled back alone. Its destructor finishes
// the jobs that wait.
class Committer {
 public:
  using Step = std::function<void(const Context&, UploadSpool&)>;
  struct Job {
    Step work;
    // Gets null once the work is on disk. It runs on the committer's thread and must not throw.
    std::function<void(const std::exception_ptr&)> done = [](const std::exception_ptr&) {};
  };

  explicit Committer(const DataFolder& folder, Policy policy = {});

  // For any thread.
  void submit(Job job) { queue_.submit(std::move(job)); }
  // These wait until the work is on disk, and throw its failure. They are not for the committer's
  // own thread.
  void submit_and_wait(const Step& work);
  void transact(const std::function<void(sqlite::Database&)>& work) {
    submit_and_wait([&](const Context& context, UploadSpool&) { work(context.db); });
  }

  [[nodiscard]] const Policy& policy() const { return policy_; }

 private:
  void run(const std::vector<Job>& jobs);
  std::vector<std::exception_ptr> commit(const std::vector<Job>& jobs);

  Policy policy_;
  Writer writer_;
  UploadSpool spool_;
  JobQueue<Job> queue_;
};

}  // namespace chirpgrid::server::store
