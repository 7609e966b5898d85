#include "server/validation/check_pool.h"

#include <spdlog/spdlog.h>

#include <memory>
#include <random>

#include "server/base/throttled_log.h"
#include "server/validation/settlement.h"

namespace chirpgrid::server {
namespace {

// Enough that the threads do not run dry during a commit, even with small units.
constexpr size_t kSpareJobs = 128;

void log_failure(std::string_view action, const std::exception_ptr& failure) try {
  std::rethrow_exception(failure);
} catch (const std::exception& error) {
  log_recurring_error(fmt::format("cannot {}: {}", action, error.what()));
}

void log_outcome(const CheckJob& job, const CheckOutcome& outcome) {
  const std::string& unit = job.unit.name;
  for (size_t i = 0; i < outcome.comparisons.size(); ++i) {
    if (const auto& fault = outcome.comparisons[i].peer_fault) {
      spdlog::warn("{}: {} rejected after a second copy: {}", unit, job.peers[i].description,
                   *fault);
    }
  }
  switch (outcome.kind) {
    case CheckOutcome::Kind::kCorrect:
      return spdlog::info("{}: {} accepted", unit, job.description);
    case CheckOutcome::Kind::kWrong:
      return spdlog::warn("{}: {} rejected: {}", unit, job.description, outcome.reason);
    default:
      return spdlog::error("{}: {} not checked: {}", unit, job.description, outcome.reason);
  }
}

}  // namespace

CheckPool::CheckPool(store::DataFolder folder, store::Committer& committer, unsigned threads)
    : folder_(std::move(folder)),
      committer_(committer),
      capacity_(kSpareJobs + threads),
      ready_(
          1, [this](const std::vector<CheckJob>& jobs) { check(jobs[0]); }, threads) {
  wake();
}

CheckPool::~CheckPool() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  job_ended_.wait(lock, [&] { return !fetching_ && busy_.empty(); });
}

void CheckPool::wake() { fetch_jobs(std::unique_lock(mutex_)); }

void CheckPool::drain(Seconds timeout) {
  std::unique_lock lock(mutex_);
  job_ended_.wait_for(lock, timeout, [&] { return !fetching_ && busy_.empty(); });
}

void CheckPool::fetch_jobs(const std::unique_lock<std::mutex>& /*lock*/) {
  fetch_again_ = fetching_;
  if (stopping_ || fetching_ || busy_.size() >= capacity_) return;
  fetching_ = true;
  const auto jobs = std::make_shared<std::vector<CheckJob>>();
  committer_.submit({[this, jobs](const Context& context, store::UploadSpool&) {
                       std::unique_lock lock(mutex_);
                       const std::set<UnitId> busy = busy_;
                       lock.unlock();
                       *jobs = next_check_jobs(context, busy,
                                               static_cast<int>(capacity_ - busy.size()));
                     },
                     [this, jobs](const std::exception_ptr& failure) {
                       if (failure) {
                         log_failure("fetch the results to check", failure);
                         jobs->clear();
                       }
                       const std::unique_lock lock(mutex_);
                       fetching_ = false;
                       for (CheckJob& job : *jobs) {
                         busy_.insert(job.waiting.unit);
                         ready_.submit(std::move(job));
                       }
                       if (fetch_again_) fetch_jobs(lock);
                       job_ended_.notify_all();
                     }});
}

void CheckPool::check(const CheckJob& job) {
  if (stopping_) return end_job(job.waiting.unit, false);
  thread_local std::random_device entropy;
  const auto outcome = std::make_shared<const CheckOutcome>(
      run_check(folder_, job, std::uniform_int_distribution<uint64_t>()(entropy)));
  committer_.submit(
      {[outcome, result = job.waiting.result](const Context& context, store::UploadSpool&) {
         settle_check(context, result, *outcome);
       },
       [this, outcome, job](const std::exception_ptr& failure) {
         failure ? log_failure("store a verdict", failure) : log_outcome(job, *outcome);
         end_job(job.waiting.unit, !failure);
       }});
}

void CheckPool::end_job(UnitId unit, bool fetch_more) {
  const std::unique_lock lock(mutex_);
  busy_.erase(unit);
  if (fetch_more) fetch_jobs(lock);
  job_ended_.notify_all();
}

}  // namespace chirpgrid::server
