#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "chirpgrid/v1/stats.pb.h"
#include "common/sqlite.h"
#include "server/base/records.h"
#include "server/leaderboard/standings.h"
#include "server/store/folder/data_folder.h"

namespace chirpgrid::server {

// Answers leaderboard queries, for any thread, from rankings in memory that follow the ledger
// through a connection of its own. A ranking is loaded when it is first needed, so a program keeps
// one of these. An answer has all credit that was committed before the call.
class Leaderboards {
 public:
  explicit Leaderboards(const store::DataFolder& folder);

  // For a server: a thread loads every ranking and follows the ledger, so that no query has to.
  void keep_ready();

  // Both throw Refusal.
  v1::GetLeaderboardResponse read(const v1::GetLeaderboardRequest& request, Time now);
  v1::GetHistoryResponse history(const v1::GetHistoryRequest& request, Time now);

 private:
  template <class Use>
  auto with_standings(Time now, Use use);

  std::mutex mutex_;
  sqlite::Database db_;
  std::optional<Standings> standings_;
  std::jthread follower_;
};

// The public figures, the same over gRPC and on the command line.
v1::GetStatusResponse read_status(sqlite::Database& db, Time now);

// Answers `around_caller` with an `around_id`. Throws Refusal.
void centre_on_host(sqlite::Database& db, const Host& host, v1::GetLeaderboardRequest& request);

}  // namespace chirpgrid::server
