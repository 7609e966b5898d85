// The name that its owner gave a host, and the health that it last reported.

#pragma once

#include <string>
#include <string_view>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

struct Rig {
  std::string chosen_name;
  std::string health;  // A serialised v1::HostHealth.
  Time reported_at;
};

// Empty for a host that has neither.
Rig load_rig(sqlite::Database& db, HostId host);
void set_rig_name(sqlite::Database& db, HostId host, std::string_view name);
void set_rig_health(sqlite::Database& db, HostId host, const std::string& health, Time now);

}  // namespace chirpgrid::server::store
