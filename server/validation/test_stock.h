// Keeps a few test units ready for each queue. One takes a fraction of a second to make, which the
// scheduler cannot spare, and which a client could time.

#pragma once

#include <functional>
#include <random>
#include <stop_token>

#include "server/store/committer.h"
#include "server/store/work/units.h"

namespace chirpgrid::server {

class TestStock {
 public:
  // Runs its argument in a write transaction, and returns when that is committed.
  using Transact = std::function<void(const std::function<void(sqlite::Database&)>&)>;
  using Random = std::function<uint64_t()>;

  // `reader` must outlive this.
  TestStock(store::DataFolder folder, sqlite::Database& reader, Transact transact, Random random);

  // Makes one for each queue that is short of them. Says whether it made any.
  bool replenish(const Policy& policy);
  // Deletes those that are used up, with their samples.
  void clear_out();

 private:
  bool replenish(const store::Queue& queue, const Policy& policy);
  bool make_test(UnitId unit, bool has_every_type, std::optional<int> richness = {});

  store::DataFolder folder_;
  sqlite::Database& reader_;
  Transact transact_;
  Random random_;
};

// Does both until it is stopped. A server that only its operator's machine can reach has nobody to
// test, and only clears out.
void keep_test_stock(const std::stop_token& stop, const store::DataFolder& folder,
                     store::Committer& committer, bool has_hosts_to_test);

}  // namespace chirpgrid::server
