#pragma once

#include <vector>

#include "workunits/intake/request.h"
#include "workunits/split/layout.h"

namespace chirpgrid::server {

// What one request would make of one recording.
struct SearchPlan {
  SearchSettings settings;
  Selection selection;
  std::vector<SampleRange> ranges;  // Of each stream.
  RecordingLayout layout;
};

// Throws InputError, with the reason, if that is no units.
SearchPlan plan_search(const RecordingDescription& recording, const SearchSettings& settings,
                       const Selection& selection);

}  // namespace chirpgrid::server
