// Carries out a search's plan: it reads the recording once, and has each analysis make its units.

#pragma once

#include <functional>
#include <string>

#include "workunits/intake/search_plan.h"

namespace chirpgrid {

struct PlannedUnit : SplitUnit {
  size_t stream = 0;
  const SearchPart* part = nullptr;
  UnitCost cost;
  // StreamSplit::bands_a_recipe if it is a source of later units, which name its stream and place.
  int bands_a_recipe = 0;
};

// Its functions are called on the calling thread, and may throw to end the work.
struct UnitOrder {
  const SearchPlan& plan;
  const RecordingFacts& facts;    // The units' names and pointing come from these.
  SplitOptions options;           // Its on_progress gets the share of the whole plan that is done.
  size_t first_stream = 0;        // It must be one that stream_to_resume_at gives.
  bool only_first_group = false;  // Stops at the next stream at which it could resume.
  std::function<void(PlannedUnit)> on_unit{};
  // All the units of so many streams have been given.
  std::function<void(size_t streams)> on_streams_done = [](size_t) {};
};

// Returns the number of samples that were masked.
int64_t make_units(Recording& recording, const UnitOrder& order);

// Where to go on after so many streams. A unit may hold all the polarisations of a channel, so
// those are done together or not at all.
size_t stream_to_resume_at(const RecordingDescription& recording, size_t streams_done);

std::string masked_samples_warning(int64_t samples);

}  // namespace chirpgrid
