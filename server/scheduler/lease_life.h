// How leases end, and what follows for their units.

#pragma once

#include <string_view>

#include "server/base/context.h"

namespace chirpgrid::server {

// Call it after any change to a unit's leases or results. Nothing else sets a unit's state.
void refresh_unit(const Context& context, UnitId unit);

void set_lease_state(const Context& context, Lease lease, LeaseState state);
void release_leases_of(const Context& context, HostId host);
// For a ban: releases its leases, and takes back what its failures did to their units.
void undo_effects_of(const Context& context, HostId host);

// An account has one failure that counts for each of its paid results. Such a one holds the unit
// back for a moment, or parks it. Any other only keeps it from that account. The caller refreshes
// the unit.
void note_failure(const Context& context, UnitId unit, const DeviceIdentity& device,
                  std::string_view reason);

// Gives a project's parked units a fresh start, and counts them.
int64_t retry_parked_units(const Context& context, const Project& project);

// These two do a bounded amount of work, and are meant to be called about once a second.
void expire_leases(const Context& context);
// Forgets old finished leases, failures that did not count, and replicas that nobody took.
void purge_history(const Context& context);

}  // namespace chirpgrid::server
