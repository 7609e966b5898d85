// Parsing what the database holds of a unit. Damage gives an InputError.

#pragma once

#include "server/store/signals/signal_pieces.h"
#include "workunits/analysis.h"
#include "workunits/signals/searched_unit.h"

namespace chirpgrid::server {

inline SearchedUnit parse_searched_unit(const store::StoredUnit& stored) {
  return {stored.frame, parse_message<v1::Unit>(stored.settings), stored.records,
          parse_message<v1::Cleaning>(stored.cleaning)};
}

inline const ResultReader& reader_of(const SearchedUnit& unit) {
  return analysis_of(unit.settings).result_reader();
}

}  // namespace chirpgrid::server
