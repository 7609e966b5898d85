// What `search --machine-readable` prints, for programs such as the Python package. docs/python.md
// describes it.

#pragma once

#include "workunits/signals/catalogue.h"
#include "workunits/signals/coverage/coverage.h"
#include "workunits/signals/events/event.h"

namespace chirpgrid {

// One line on standard error.
void print_progress_line(double fraction_done);

// One object on standard output.
void print_results_object(Catalogue& catalogue, const WorkTally& work);
// The same, with events for its rows.
void print_results_object(std::span<const Event> events, const WorkTally& work);

}  // namespace chirpgrid
