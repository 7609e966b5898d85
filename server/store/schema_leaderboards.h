#pragma once

#include <string_view>

namespace chirpgrid::server::store {

inline constexpr std::string_view kLeaderboardSchema = R"sql(
-- Consent to be in the BOINC statistics files. Those who took it back, or deleted an account that
-- had given it, have a time of withdrawal, so that credit sites can be told to forget them.
ALTER TABLE accounts ADD COLUMN shares_stats INTEGER NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN stats_withdrawn_at REAL;
)sql";

}  // namespace chirpgrid::server::store
