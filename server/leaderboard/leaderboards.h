#pragma once

#include <memory>

#include "chirpgrid/v1/stats.pb.h"
#include "server/base/records.h"
#include "server/store/folder/data_folder.h"

namespace chirpgrid::server {

// Answers leaderboard queries, for any thread, from rankings in memory that follow the ledger
// through a connection of its own. A ranking is loaded when it is first needed, so a program keeps
// one of these. An answer has all credit that was committed before the call.
class Leaderboards {
 public:
  explicit Leaderboards(const store::DataFolder& folder);
  Leaderboards(const Leaderboards&) = delete;
  Leaderboards& operator=(const Leaderboards&) = delete;
  ~Leaderboards();

  // For a server: a thread loads every ranking and follows the ledger, so that no query has to.
  void keep_ready();

  // Both throw Refusal.
  v1::GetLeaderboardResponse read(const v1::GetLeaderboardRequest& request, Time now);
  v1::GetHistoryResponse history(const v1::GetHistoryRequest& request, Time now);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace chirpgrid::server
