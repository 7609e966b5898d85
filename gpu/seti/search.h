// The search of one unit: an engine screens ranges of pairs while this thread confirms.

#pragma once

#include <memory>
#include <optional>

#include "chirpgrid/v1/seti.pb.h"
#include "gpu/searcher.h"
#include "gpu/seti/engine.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {

// Returns nothing if on_progress ended the search. Throws DeviceError, or InputError for a
// checkpoint that does not fit the unit.
std::optional<v1::Result> search_unit(const PreparedUnit& unit, Engine& engine,
                                      const SearchOptions& options = {});

std::unique_ptr<Searcher> make_searcher(std::unique_ptr<Engine> engine);

}  // namespace chirpgrid
