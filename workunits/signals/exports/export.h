// Signals in other programs' formats. docs/signals.md describes each.

#pragma once

#include "server/signals/catalogue.h"
#include "server/signals/tally.h"

namespace chirpgrid::server {

// All write to standard output, and all but the table and SigMF take any number of rows.
void export_csv(sqlite::Database& db, const SignalQuery& query);
void export_json(sqlite::Database& db, const SignalQuery& query);
// These three also say what was searched, from the query's `work`.
void export_table(sqlite::Database& db, const SignalQuery& query, const WorkTally& work);
// The query must name a recording.
void export_sigmf(sqlite::Database& db, const SignalQuery& query, const WorkTally& work);
// Says whether the rows are all of one observation, which is what the format's header can describe.
bool export_dat(sqlite::Database& db, const SignalQuery& query, const WorkTally& work);

// What was searched, and how deeply.
void export_searches(const WorkTally& work, bool json);
void export_searches_table(const WorkTally& work);

// The detections that the signals were made from. Returns the damaged units that it left out.
std::vector<UnitId> export_detections(sqlite::Database& db, const SignalQuery& query, bool json);

}  // namespace chirpgrid::server
