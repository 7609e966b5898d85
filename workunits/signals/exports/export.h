// Signals in other programs' formats. docs/signals.md describes each.

#pragma once

#include <cstdio>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "workunits/signals/catalogue.h"
#include "workunits/signals/coverage/coverage.h"

namespace chirpgrid {

struct SignalExport {
  Catalogue& catalogue;
  const SignalQuery& query;
  const WorkTally& work;  // The table, SigMF and .dat also say what was searched.
  std::FILE* out = stdout;
  int64_t rows_past_limit = 0;  // The table counts them.
};

// `format` is "csv", "json", "table" or "dat". All but the table take any number of rows. Gives a
// warning for the user, or none.
std::string export_signals(const SignalExport& job, std::string_view format);
std::string export_dat(const SignalExport& job);
void export_rows(const SignalExport& job, bool json);
// The query must name a recording. Each segment has the mean centre of its channels.
void export_sigmf(const SignalExport& job, const std::vector<Stream>& segments);

// These write to standard output. The first two say what was searched, and how deeply.
void export_searches(const WorkTally& work, bool json);
void export_searches_table(const WorkTally& work);

struct UnitDetection {
  std::string project;
  std::string unit;
  std::string recording;
  std::optional<SignalId> signal;
  v1::Detection detection;  // Its time counts from the start of the recording, if there is one.
};

using DetectionSink = std::function<void(const UnitDetection&)>;
void export_detections(const std::function<void(const DetectionSink&)>& visit_all, bool json);

}  // namespace chirpgrid
