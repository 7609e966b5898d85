// What one request makes of one recording. It is one search, whose units may be of several
// analyses.

#pragma once

#include <string>
#include <vector>

#include "workunits/analysis.h"
#include "workunits/intake/recording_splitter.h"
#include "workunits/intake/request.h"
#include "workunits/signals/catalogue.h"

namespace chirpgrid {

struct SearchPart : RecordingSplit {
  const Analysis* analysis = nullptr;
};

struct SearchPlan {
  std::vector<SearchPart> parts;  // Each has units. They are in the order of all_analyses.
  int64_t units = 0;              // These five are of all parts together.
  int64_t size_bytes = 0;
  int64_t scratch_bytes = 0;
  double operations = 0;
  std::vector<std::string> warnings;
  std::string settings;  // Those of the analyses that the recording is for, complete.
  Selection selection;
  std::vector<SampleRange> ranges;  // Of each stream.
  Coverage coverage;                // It knows nothing yet of silence or interference.

  [[nodiscard]] int64_t units_of(size_t stream) const;
};

// Throws InputError, with the reason, if no analysis makes units of the recording.
SearchPlan plan_search(const Recording& recording, const std::string& settings,
                       const Selection& selection);

// Throws InputError if the unit is of no analysis that this program has.
UnitScope scope_of(const v1::Unit& settings);

RecordingFacts facts_of(const RecordingDescription& description);
void apply_labels(const RecordingLabels& labels, RecordingFacts& facts);

}  // namespace chirpgrid
