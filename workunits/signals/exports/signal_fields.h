#pragma once

#include "common/json.h"
#include "workunits/signals/catalogue.h"

namespace chirpgrid {

// The one list of a signal's fields, for the exports, the site's API and the Python package.
Json signal_json(const SignalRow& row);

// Null if the start is not known.
Json utc_json(std::optional<Time> start, double after_s);

}  // namespace chirpgrid
