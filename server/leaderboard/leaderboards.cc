#include "server/leaderboard/leaderboards.h"

#include <mutex>

#include "server/refusal.h"
#include "server/stats.h"

namespace chirpgrid::server {

struct Leaderboards::State {
  explicit State(const store::DataFolder& folder) : db(folder.open()) {}

  std::mutex mutex;
  sqlite::Database db;
};

Leaderboards::Leaderboards(const store::DataFolder& folder)
    : state_(std::make_unique<State>(folder)) {}

Leaderboards::~Leaderboards() = default;

v1::GetLeaderboardResponse Leaderboards::read(const v1::GetLeaderboardRequest& request, Time now) {
  const std::scoped_lock lock(state_->mutex);
  return read_leaderboard(state_->db, request, now);
}

v1::GetHistoryResponse Leaderboards::history(const v1::GetHistoryRequest& /*request*/,
                                             Time /*now*/) {
  throw Refusal(Refusal::Kind::kUnsupported, "this server keeps no history");
}

}  // namespace chirpgrid::server
