#include "server/leaderboard/leaderboards.h"

#include <mutex>
#include <optional>
#include <thread>

#include "common/sleep.h"
#include "server/base/refusal.h"
#include "server/base/throttled_log.h"
#include "server/leaderboard/board_page.h"
#include "server/store/work/projects.h"

namespace chirpgrid::server {
namespace {

// A query takes in what has happened since the last of these rounds.
constexpr std::chrono::milliseconds kFollowingInterval{100};
// A window cannot move back, and over a long step forward, loading afresh is quicker.
constexpr Seconds kMostTimeBack = std::chrono::minutes(10);
constexpr Seconds kMostTimeForward = std::chrono::days(7);

std::vector<RankingKey> all_ranking_keys(sqlite::Database& db) {
  std::set<ProjectId> scopes{store::kAllProjects};
  if (store::credited_projects(db).size() > 1) {
    for (const Project& project : store::all_projects(db)) scopes.insert(project.id);
  }
  std::vector<RankingKey> keys;
  for (const ProjectId scope : scopes) {
    for (const store::Board board : store::kRankedBoards) {
      for (const Period period : kPeriods) keys.push_back({board, scope, period});
    }
  }
  return keys;
}

}  // namespace

struct Leaderboards::State {
  explicit State(const store::DataFolder& folder) : db(folder.open()) {
    // A page's rows lie far apart and each commit empties the cache, so a small one is quickest: it
    // stays in the processor's.
    store::keep_cache_small(db);
  }

  // Runs `use` with standings that match the database, which holds still meanwhile.
  template <class Use>
  auto with_standings(Time now, Use use) {
    const std::scoped_lock lock(mutex);
    const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
    try {
      const Seconds step = standings ? now - standings->as_of() : Seconds::max();
      if (step < -kMostTimeBack || step > kMostTimeForward) standings.emplace(db, now);
      standings->catch_up(now);
      return use(*standings);
    } catch (const Refusal&) {
      throw;
    } catch (const std::exception&) {
      standings.reset();
      throw;
    }
  }

  void load_all(Time now) {
    with_standings(now, [&](Standings& current) {
      current.load(all_ranking_keys(db));
      for (const store::Board board : store::kRankedBoards) current.roster().load_names(board);
    });
  }

  std::mutex mutex;
  sqlite::Database db;
  std::optional<Standings> standings;
  std::jthread follower;
};

Leaderboards::Leaderboards(const store::DataFolder& folder)
    : state_(std::make_unique<State>(folder)) {}

Leaderboards::~Leaderboards() = default;

void Leaderboards::keep_ready() {
  state_->follower = std::jthread([state = state_.get()](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      try {
        state->load_all(std::chrono::system_clock::now());
      } catch (const std::exception& error) {
        log_recurring_error(error.what());
      }
      sleep_unless_stopped(stop, kFollowingInterval);
    }
  });
}

v1::GetLeaderboardResponse Leaderboards::read(const v1::GetLeaderboardRequest& request, Time now) {
  return state_->with_standings(
      now, [&](Standings& current) { return read_board_page(state_->db, current, request, now); });
}

v1::GetHistoryResponse Leaderboards::history(const v1::GetHistoryRequest& request, Time now) {
  const std::scoped_lock lock(state_->mutex);
  return read_credit_history(state_->db, request, now);
}

}  // namespace chirpgrid::server
