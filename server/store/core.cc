#include "server/store/core.h"

namespace chirpgrid::server {

Context live_context(sqlite::Database& db, const Policy& policy) {
  return {db, policy, std::chrono::system_clock::now(), [] {
            thread_local std::random_device entropy;
            return entropy() / (std::random_device::max() + 1.0);
          }};
}

void Core::submit(Step step, Done done) {
  auto work = [this, step = std::move(step)](sqlite::Database& db, store::UploadSpool& spool) {
    step(live_context(db, policy_), spool);
  };
  committer_.submit({std::move(work), std::move(done)});
}

std::string describe_failure(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace chirpgrid::server
