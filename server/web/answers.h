// What the site knows of projects and volunteers. The API sends these as they are, and the pages
// are made from them, so both show the same. They throw Refusal.

#pragma once

#include <string>

#include "chirpgrid/v1/site.pb.h"
#include "server/web/visit.h"

namespace chirpgrid::server::web {

v1::Overview answer_overview(const Visit& visit);
v1::SiteStatus answer_status(const Visit& visit);

v1::GetLeaderboardResponse answer_leaderboard(const Visit& visit,
                                              const v1::GetLeaderboardRequest& request);
v1::GetHistoryResponse answer_history(const Visit& visit, const v1::GetHistoryRequest& request);

v1::Profile answer_user(const Visit& visit);
v1::Profile answer_team(const Visit& visit);
v1::Profile answer_host(const Visit& visit);

// One row, or none if the subject is not listed.
v1::GetLeaderboardResponse standing_of(const Visit& visit, v1::GetLeaderboardRequest::Board board,
                                       int64_t id);

// In Prometheus's text format.
std::string metrics_text(const Visit& visit);

}  // namespace chirpgrid::server::web
