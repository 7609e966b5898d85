// Units that share samples, and the hosts for which they are kept. server/scheduler/sharing.h has
// the idea.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"
#include "server/store/work/units.h"

namespace chirpgrid::server::store {

struct SourceLease {
  HostId host{};
  Time issued_at;
};

struct HostShare {
  HostId host{};
  double share = 0;
};

struct ReportedSource {
  int64_t place = 0;
  std::string samples_sha256;
};

std::string unit_recipe(sqlite::Database& db, UnitId unit);
std::vector<UnitId> queued_units_made_from(sqlite::Database& db, UnitId source);
// For each of the unit's sources that is queued, the host for which it is kept, or 0.
std::vector<HostId> keepers_of_queued_sources(sqlite::Database& db, UnitId unit);
std::vector<SourceLease> active_source_leases(sqlite::Database& db, UnitId unit);
// These two count no test units, whose samples are others.
std::optional<HostShare> host_with_most_sources(sqlite::Database& db, UnitId unit);
std::vector<ReportedSource> sources_reported_by(sqlite::Database& db, UnitId unit, HostId host);
// The unit's samples show what its sources' are, so those make poor tests.
void note_sources_seen(sqlite::Database& db, UnitId unit);

struct Keeping {
  HostId host{};  // 0 if the unit is kept for nobody.
  int64_t bundle = 0;
  double operations = 0;  // Of the queued units of its bundle that are kept for the same.
};
Keeping keeping_of(sqlite::Database& db, UnitId unit);
// The queued units of its bundle that nobody has seen and that are kept for nobody.
std::vector<UnitId> unseen_bundle_mates(sqlite::Database& db, UnitId unit);

// A unit that has failed is never kept, since it must wait its turn.
void keep_unit(sqlite::Database& db, UnitId unit, HostId host, Time until);
// Those of its units that are kept for nobody. Their tests leave the stock.
void keep_bundle(sqlite::Database& db, int64_t bundle, HostId host, Time until);
// The upper bands, so that both hosts have whole sums; or the later slots of the last band.
void take_half_of_bundle(sqlite::Database& db, int64_t bundle, HostId from, HostId to);
void release_kept_units(sqlite::Database& db, Time now, int limit);

bool has_kept_units(sqlite::Database& db, HostId host);
std::optional<UnitId> first_kept_unit(sqlite::Database& db, const Queue& queue, HostId host,
                                      bool has_recipe);

}  // namespace chirpgrid::server::store
