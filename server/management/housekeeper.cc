#include "server/management/housekeeper.h"

#include <future>

#include "common/sleep.h"
#include "server/base/throttled_log.h"
#include "server/scheduler/lease_life.h"
#include "server/store/credit/history.h"
#include "server/store/work/results.h"
#include "server/validation/settlement.h"

namespace chirpgrid::server {
namespace {

void keep_house(Core& core, bool expire) {
  struct Round {
    store::UploadSpool* spool = nullptr;
    std::vector<int64_t> unused_segments;
    std::promise<void> ended;
  };
  const auto round = std::make_shared<Round>();
  core.submit(
      [round, expire](const Context& context, store::UploadSpool& spool) {
        if (expire) expire_leases(context);
        purge_history(context);
        withdraw_doubtful_results(context);
        store::extend_history(context.db);
        round->spool = &spool;
        round->unused_segments = spool.retire_all_but(store::segments_in_use(context.db));
      },
      [round](const std::exception_ptr& failure) {
        if (failure) {
          log_recurring_error(describe_failure(failure));
        } else {
          round->spool->remove(round->unused_segments);  // Only now are the verdicts on disk.
        }
        round->ended.set_value();
      });
  round->ended.get_future().wait();
}

}  // namespace

std::jthread start_housekeeping(Core& core, CheckPool& checks) {
  return std::jthread([&core, &checks](const std::stop_token& stop) {
    // After an outage every lease looks overdue. Hosts get time to come back and renew them.
    const Seconds grace = std::min(core.policy().max_retry_wait, core.policy().min_deadline);
    const auto start = std::chrono::steady_clock::now();
    while (sleep_unless_stopped(stop, std::chrono::seconds(1))) {
      keep_house(core, std::chrono::steady_clock::now() - start >= grace);
      checks.wake();
    }
  });
}

}  // namespace chirpgrid::server
