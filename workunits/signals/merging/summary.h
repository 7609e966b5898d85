// From a signal's hits to its row.

#pragma once

#include "workunits/signals/hit.h"

namespace chirpgrid {

// At least one of the hits must be no side effect. Their order does not matter.
Summary summarise(Hits hits);

}  // namespace chirpgrid
