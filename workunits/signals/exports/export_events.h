// Events as rows. docs/cadences.md describes the fields.

#pragma once

#include <cstdio>
#include <span>
#include <string>
#include <string_view>

#include "common/json.h"
#include "workunits/signals/events/event.h"

namespace chirpgrid {

// `format` is "csv", "json" or "table".
void export_events(std::span<const Event> events, std::string_view format, std::FILE* out);

// `is_nested` adds the field `scans`, which CSV cannot hold.
Json event_json(const Event& event, bool is_nested = true);

// Names the scans that say nothing of the event, and why. It is empty if all do.
std::string event_caveat(const Event& event);

}  // namespace chirpgrid
