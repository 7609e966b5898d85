// What the site says of projects, and the operator's settings for that.

#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::v1 {
class SiteProject;
}

namespace chirpgrid::server::store {

// The operator also sees what is private, and the hardware of those who have not consented.
enum class Audience : uint8_t { kPublic, kOperator };

// Throws Refusal.
void set_project_description(sqlite::Database& db, ProjectId project, std::string_view text);
void set_private_signals(sqlite::Database& db, ProjectId project, bool is_private);

// Those whose signals it may see.
std::vector<ProjectId> visible_projects(sqlite::Database& db, Audience audience);

std::vector<v1::SiteProject> site_projects(sqlite::Database& db, Time now, Audience audience);

}  // namespace chirpgrid::server::store
