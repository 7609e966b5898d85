#include "server/store/committer.h"

#include <future>
#include <memory>

namespace chirpgrid::server::store {
namespace {

constexpr size_t kMaxGroupSize = 256;

}  // namespace

Committer::Committer(const DataFolder& folder, Policy policy)
    : policy_(std::move(policy)),
      writer_(folder, Writer::OnFullDisk::kFail),
      spool_(folder.uploads()),
      queue_(kMaxGroupSize, std::bind_front(&Committer::run, this)) {
  writer_.tune_for_serving();
}

void Committer::submit_and_wait(const Step& work) {
  const auto outcome = std::make_shared<std::promise<std::exception_ptr>>();
  std::future<std::exception_ptr> ended = outcome->get_future();
  submit({std::cref(work),
          [outcome](const std::exception_ptr& failure) { outcome->set_value(failure); }});
  if (const std::exception_ptr failure = ended.get()) std::rethrow_exception(failure);
}

void Committer::run(const std::vector<Job>& jobs) {
  const std::vector<std::exception_ptr> failures = commit(jobs);
  for (size_t i = 0; i < jobs.size(); ++i) jobs[i].done(failures[i]);
}

std::vector<std::exception_ptr> Committer::commit(const std::vector<Job>& jobs) {
  std::vector<std::exception_ptr> failures(jobs.size());
  try {
    writer_.transact([&] {
      for (size_t i = 0; i < jobs.size(); ++i) {
        try {
          sqlite::Transaction savepoint(writer_.db());
          jobs[i].work(live_context(writer_.db(), policy_), spool_);
          savepoint.commit();
        } catch (const std::exception&) {
          // After some errors, such as a full disk, SQLite has rolled the whole group back.
          if (!writer_.in_transaction()) throw;
          failures[i] = std::current_exception();
        }
      }
      spool_.sync();
    });
  } catch (const std::exception&) {
    failures.assign(jobs.size(), std::current_exception());
  }
  return failures;
}

}  // namespace chirpgrid::server::store
