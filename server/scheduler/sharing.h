// How units that share samples come to one host.
//
// A unit with a recipe can be made from the samples of other units, its sources. Sources that are
// neighbours make a bundle, and a fast host that draws one is kept the rest. As it reports them,
// the units that they make are kept for it in turn:
//
//   band ^  | S S S | S S S |     R R      S: a source         R: a unit with a recipe, which takes
//        |  | S S S | S S S |  => R R      |: a bundle's end      several slots of one band, and
//        |  | S S S | S S S |     R R                             margins from its neighbours
//        +------------------> slot
//
// Keeping only orders the work. A device that would otherwise go idle takes what is kept for
// others.

#pragma once

#include "chirpgrid/v1/work.pb.h"
#include "server/base/context.h"

namespace chirpgrid::server {

// Keeps a queued unit with a recipe for the host that has most of its sources, once that host has
// no more of them to report.
void place_unit_with_recipe(const Context& context, UnitId unit);
void note_source_reported(const Context& context, UnitId source);

// When a host may have a unit with a recipe that is kept for nobody. Nothing while it must wait for
// sources, as a busy device always does.
std::optional<Time> turn_for_unit_with_recipe(const Context& context, UnitId unit, HostId host,
                                              bool runs_dry);

// Whether the device would finish the unit's bundle in the time for which it is kept.
bool is_fast_enough_for_bundle(const Context& context, const Device& device, UnitId unit);
// Keeps the unit for the host with its bundle, or else takes half of what another host has of that.
void take_bundle(const Context& context, UnitId unit, HostId host);

// It names only sources that the host has reported, since others' hashes would give tests away.
void add_recipe(sqlite::Database& db, UnitId unit, HostId host, v1::Lease& lease);

}  // namespace chirpgrid::server
