#include "server/scheduler/sharing.h"

#include <algorithm>

#include "common/crypto.h"
#include "server/scheduler/rules.h"
#include "server/store/work/sharing.h"

namespace chirpgrid::server {
namespace {

// No other host can then come to have more.
constexpr double kDecidingShare = 0.5;

}  // namespace

void place_unit_with_recipe(const Context& context, UnitId unit) {
  const std::optional<store::HostShare> best = store::host_with_most_sources(context.db, unit);
  if (!best) return;
  std::vector<HostId> awaited = store::keepers_of_queued_sources(context.db, unit);
  for (const store::SourceLease& lease : store::active_source_leases(context.db, unit))
    awaited.push_back(lease.host);
  if (std::ranges::count(awaited, best->host) > 0) return;
  if (!awaited.empty() && best->share <= kDecidingShare) return;
  store::keep_unit(context.db, unit, best->host, context.now + context.policy.keeping_time);
}

void note_source_reported(const Context& context, UnitId source) {
  for (const UnitId unit : store::queued_units_made_from(context.db, source))
    place_unit_with_recipe(context, unit);
}

std::optional<Time> turn_for_unit_with_recipe(const Context& context, UnitId unit, HostId host,
                                              bool runs_dry) {
  if (!runs_dry && !store::keepers_of_queued_sources(context.db, unit).empty()) return std::nullopt;
  Time turn;
  for (const store::SourceLease& lease : store::active_source_leases(context.db, unit)) {
    // With both in hand, a host could tell whether the source is a test.
    if (!runs_dry || lease.host == host) return std::nullopt;
    turn = std::max(turn, lease.issued_at + context.policy.min_straggler_age);
  }
  return turn;
}

bool is_fast_enough_for_bundle(const Context& context, const Device& device, UnitId unit) {
  const std::optional<double> speed = measured_operations_per_s(device);
  return speed && Seconds(store::keeping_of(context.db, unit).operations / *speed) <=
                      context.policy.keeping_time;
}

void take_bundle(const Context& context, UnitId unit, HostId host) {
  const store::Keeping keeping = store::keeping_of(context.db, unit);
  const Time until = context.now + context.policy.keeping_time;
  if (keeping.host == host) return;
  if (keeping.bundle == 0) return store::keep_unit(context.db, unit, host, until);
  if (keeping.host == HostId{}) return store::keep_bundle(context.db, keeping.bundle, host, until);
  store::take_half_of_bundle(context.db, keeping.bundle, keeping.host, host);
}

void add_recipe(sqlite::Database& db, UnitId unit, HostId host, v1::Lease& lease) {
  for (const store::ReportedSource& source : store::sources_reported_by(db, unit, host)) {
    while (lease.sources_sha256_size() < source.place) lease.add_sources_sha256();
    lease.add_sources_sha256(from_hex(source.samples_sha256));
  }
  if (lease.sources_sha256_size() > 0) lease.set_recipe(store::unit_recipe(db, unit));
}

}  // namespace chirpgrid::server
