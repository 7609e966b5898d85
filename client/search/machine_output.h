// What `search --machine-readable` prints, for programs such as the Python package. docs/python.md
// describes it.

#pragma once

#include "workunits/signals/catalogue.h"
#include "workunits/signals/coverage/coverage.h"

namespace chirpgrid {

// One line on standard error.
void print_progress_line(double fraction_done);

// One object on standard output.
void print_results_object(Catalogue& catalogue, const WorkTally& work);

}  // namespace chirpgrid
