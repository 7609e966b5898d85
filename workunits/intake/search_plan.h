// What one request makes of one recording, and the making of it.

#pragma once

#include <string>
#include <vector>

#include "workunits/intake/recording_splitter.h"
#include "workunits/intake/request.h"
#include "workunits/signals/catalogue.h"

namespace chirpgrid {

struct SearchPlan : RecordingSplit {
  std::string settings;  // As RecordingSplitter::complete_settings gives them.
  Selection selection;
  std::vector<SampleRange> ranges;  // Of each stream.
  Coverage coverage;                // It knows nothing yet of silence or interference.
};

// One for each analysis that makes units of the recording. Each is a search of its own, since one
// may be done, or deep, where another is not. Throws InputError, with the reason, if there is none.
std::vector<SearchPlan> plan_searches(const RecordingDescription& recording,
                                      const std::string& settings, const Selection& selection);

RecordingFacts facts_of(const RecordingDescription& description);
void apply_labels(const RecordingLabels& labels, RecordingFacts& facts);

// Reads a stream and gives its units to the sink. Their names, date and pointing come from `facts`,
// in place of those in `options`. Returns the number of samples that were masked.
int64_t split_planned_stream(Recording& recording, const RecordingFacts& facts,
                             const SearchPlan& plan, size_t stream, SplitOptions options,
                             const UnitSink& sink);

std::string masked_samples_warning(int64_t samples);

}  // namespace chirpgrid
