// A filterbank unit's rows, for measuring a track that was found in another scan.

#pragma once

#include <string>
#include <vector>

#include "workunits/signals/searched_unit.h"

namespace chirpgrid::tones {

// As ResultReader::power_rows.
std::vector<UnitRow> filterbank_rows(const SearchedUnit& unit, const std::string& recorded);

}  // namespace chirpgrid::tones
