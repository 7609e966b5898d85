#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>

#include "server/store/committer.h"
#include "server/validation/check.h"

namespace chirpgrid::server {

// Threads that work off the database's queue of unchecked results. Only a few jobs are in memory,
// and a result leaves the queue with its verdict, so a crash loses nothing.
class CheckPool {
 public:
  CheckPool(store::DataFolder folder, store::Committer& committer, unsigned threads);
  CheckPool(const CheckPool&) = delete;
  CheckPool& operator=(const CheckPool&) = delete;
  // Finishes and settles the checks that have begun.
  ~CheckPool();

  // Says that the queue may have grown. For any thread.
  void wake();

  // Waits until the queue is empty, or the time is up.
  void drain(Seconds timeout);

 private:
  void fetch_jobs(const std::unique_lock<std::mutex>& lock);
  void check(const CheckJob& job);
  void end_job(UnitId unit, bool fetch_more);

  store::DataFolder folder_;
  store::Committer& committer_;
  size_t capacity_;

  std::mutex mutex_;
  std::condition_variable job_ended_;
  std::set<UnitId> busy_;  // Ready, being checked or being settled.
  bool fetching_ = false;
  bool fetch_again_ = false;
  std::atomic<bool> stopping_ = false;
  store::JobQueue<CheckJob> ready_;
};

}  // namespace chirpgrid::server
