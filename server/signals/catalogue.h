// Reading the signals. Any connection will do, and nothing is written. A running server keeps them
// up to date to within a second or two.

#pragma once

#include <optional>
#include <vector>

#include "server/store/folder/data_folder.h"
#include "server/store/signals/signals.h"
#include "workunits/analysis.h"
#include "workunits/signals/searched_unit.h"

namespace chirpgrid::server {

// Parsing what the database holds of a unit. Damage gives an InputError.

inline SearchedUnit parse_searched_unit(const store::StoredUnit& stored) {
  return {stored.frame, parse_message<v1::Unit>(stored.settings), stored.records,
          parse_message<v1::Cleaning>(stored.cleaning)};
}

inline const ResultReader& reader_of(const SearchedUnit& unit) {
  return analysis_of(unit.settings).result_reader();
}

std::vector<SignalRow> list_signals(sqlite::Database& db, const SignalQuery& query);

// The rows that pass the query's filters, whatever its offset and limit. It stops at `enough`.
int64_t count_signals(sqlite::Database& db, const SignalQuery& query, int64_t enough);

struct SignalDetail {
  SignalRow row;
  std::vector<store::Finder> finders;  // Of its central pieces.
};

// The id of a signal that has become part of another gives that one.
std::optional<SignalDetail> find_signal(sqlite::Database& db, SignalId id);

// Nothing if there is no such signal. It takes about 0.2 s and 50 MB, or seconds for a long pass,
// and any thread may call it with a connection of its own. The answer lasts while the signal's row
// stays the same.
std::optional<SignalPictures> draw_signal(sqlite::Database& db, const store::DataFolder& folder,
                                          SignalId id);

}  // namespace chirpgrid::server
