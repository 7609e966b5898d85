#pragma once

#include "common/json.h"
#include "workunits/signals/catalogue.h"

namespace chirpgrid {

// The one list of a signal's fields, for the exports, the site's API and the Python package.
Json signal_json(const SignalRow& row);

}  // namespace chirpgrid
