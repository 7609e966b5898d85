#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "server/leaderboard/leaderboards.h"
#include "server/store/site/site_projects.h"
#include "server/web/event_cache.h"
#include "server/web/http/http.h"
#include "server/web/picture_cache.h"
#include "server/web/site.h"
#include "server/web/stats_files.h"

namespace chirpgrid::server::web {

// What lasts from one request to the next.
struct SiteState {
  store::DataFolder folder;
  Leaderboards& leaderboards;
  SiteOptions options;
  Time started_at;
  PictureCache pictures;                                  // For Queue::kPictures alone.
  StatsFiles stats_files;                                 // For Queue::kStatsFiles alone.
  std::array<std::atomic<uint64_t>, 6> responses_sent{};  // By the status's first digit.
  EventCache events{};
};

// All that a page or an answer may use.
struct Visit {
  const Request& request;
  int64_t id = 0;  // The {id} in the path.
  Time now;
  sqlite::Database& db;
  SiteState& site;
  store::Audience audience = store::Audience::kPublic;
};

}  // namespace chirpgrid::server::web
