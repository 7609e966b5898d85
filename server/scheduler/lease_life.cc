#include "server/scheduler/lease_life.h"

#include "server/scheduler/rules.h"
#include "server/store/trust/failures.h"
#include "server/store/work/leases.h"
#include "server/store/work/sharing.h"
#include "server/store/work/units.h"

namespace chirpgrid::server {
namespace {

constexpr int kExpiriesAtOnce = 500;
constexpr int kPurgesAtOnce = 5000;

}  // namespace

void refresh_unit(const Context& context, UnitId unit) {
  const UnitFacts facts = store::unit_facts(context.db, unit);
  const UnitState state = unit_state(facts);
  const bool is_unearned = facts.has_active_lease && !facts.has_earned_lease &&
                           !facts.has_unchecked_result &&
                           (!facts.has_result || store::wanted_replica(context.db, unit));
  if (state != facts.state || is_unearned != facts.is_unearned) {
    store::set_unit_state(context.db, unit, state, is_unearned, context.now);
  }
  if (facts.has_result) {
    store::set_replica_taken(context.db, unit, facts.has_active_lease || facts.has_unchecked_result,
                             context.now);
  }
}

void set_lease_state(const Context& context, Lease lease, LeaseState state) {
  lease.state = state;
  store::update_lease(context.db, lease);
  refresh_unit(context, lease.unit);
}

void release_leases_of(const Context& context, HostId host) {
  for (const Lease& lease : store::active_leases_of(context.db, host)) {
    set_lease_state(context, lease, LeaseState::kExpired);
  }
}

void undo_effects_of(const Context& context, HostId host) {
  release_leases_of(context, host);
  for (const UnitId unit : store::forget_failures_of(context.db, host)) {
    if (should_park(store::count_failures(context.db, unit), context.policy)) continue;
    store::set_parked(context.db, unit, false);
    refresh_unit(context, unit);
  }
}

void note_failure(const Context& context, UnitId unit, const DeviceIdentity& device,
                  std::string_view reason) {
  const bool counts = store::count_failures(context.db, device.account) <
                      store::account_record(context.db, device.account).paid_results;
  store::insert_failure(context.db, unit, device.host, reason, counts, context.now);
  if (!counts) return store::hold_back_unit(context.db, unit, context.now);
  const FailureCounts failures = store::count_failures(context.db, unit);
  store::hold_back_unit(context.db, unit,
                        context.now + failures.total * context.policy.failure_delay);
  if (should_park(failures, context.policy)) store::set_parked(context.db, unit, true);
}

int64_t retry_parked_units(const Context& context, const Project& project) {
  const std::vector<store::ParkedUnit> units = store::parked_units(context.db, project);
  for (const store::ParkedUnit& unit : units) {
    store::forget_failures(context.db, unit.id);
    refresh_unit(context, unit.id);
  }
  store::forget_uncounted_failures(context.db, project.id);
  return std::ssize(units);
}

void expire_leases(const Context& context) {
  for (const Lease& lease : store::overdue_leases(context.db, context.now, kExpiriesAtOnce)) {
    set_lease_state(context, lease, LeaseState::kExpired);
  }
  store::release_kept_units(context.db, context.now, kPurgesAtOnce);
}

void purge_history(const Context& context) {
  store::delete_finished_leases(context.db, context.now - context.policy.lease_retention,
                                kPurgesAtOnce);
  store::forget_uncounted_failures(
      context.db, context.now - context.policy.uncounted_failure_lifetime, kPurgesAtOnce);
  store::delete_open_replicas(context.db, context.now - context.policy.replica_lifetime);
}

}  // namespace chirpgrid::server
