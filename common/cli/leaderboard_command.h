// The flags and the output that `gpuserver leaderboard` and `gpuclient leaderboard` share.

#pragma once

#include <cstdint>

#include "chirpgrid/v1/stats.pb.h"
#include "common/cli/command_line.h"

namespace chirpgrid {

// Parsing fills in `request`, all but its project.
void add_leaderboard_options(CLI::App& command, v1::GetLeaderboardRequest& request,
                             uint32_t default_rows);

void print_leaderboard(const v1::GetLeaderboardRequest& request,
                       const v1::GetLeaderboardResponse& page, bool json);

}  // namespace chirpgrid
