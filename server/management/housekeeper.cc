#include "server/management/housekeeper.h"

#include <algorithm>
#include <vector>

#include "common/sleep.h"
#include "server/base/throttled_log.h"
#include "server/scheduler/lease_life.h"
#include "server/store/credit/history.h"
#include "server/store/work/results.h"
#include "server/validation/settlement.h"

namespace chirpgrid::server {
namespace {

void keep_house(store::Committer& committer, bool expire) try {
  store::UploadSpool* uploads = nullptr;
  std::vector<int64_t> unused_segments;
  committer.submit_and_wait([&](const Context& context, store::UploadSpool& spool) {
    if (expire) expire_leases(context);
    purge_history(context);
    withdraw_doubtful_results(context);
    store::extend_history(context.db);
    uploads = &spool;
    unused_segments = spool.retire_all_but(store::segments_in_use(context.db));
  });
  uploads->remove(unused_segments);  // Only now are the verdicts on disk.
} catch (const std::exception& error) {
  log_recurring_error(error.what());
}

}  // namespace

std::jthread start_housekeeping(store::Committer& committer, CheckPool& checks) {
  return std::jthread([&committer, &checks](const std::stop_token& stop) {
    // After an outage every lease looks overdue. Hosts get time to come back and renew them.
    const Seconds grace =
        std::min(committer.policy().max_retry_wait, committer.policy().min_deadline);
    const auto start = std::chrono::steady_clock::now();
    while (sleep_unless_stopped(stop, std::chrono::seconds(1))) {
      keep_house(committer, std::chrono::steady_clock::now() - start >= grace);
      checks.wake();
    }
  });
}

}  // namespace chirpgrid::server
