// Which recordings make a cadence, and which of those are off target, where their sources and times
// make it plain. Scans that follow closely must return to one target every other time:
//
//   A B A C A D          the others are two or more different sources
//   A A_OFF A A_OFF      or are named, or given, as off target
//
// A B A B is not plain, since either may be the target, unless the user has called it a cadence.

#pragma once

#include <span>
#include <string>
#include <vector>

#include "workunits/signals/catalogue.h"

namespace chirpgrid {

struct InferredRoles {
  std::vector<size_t> changed;     // Indices of the recordings, rising.
  std::vector<std::string> notes;  // A line for the user about each cadence that has changed.
};

// It changes nothing that the user gave. What was inferred earlier stays unless it now finds
// otherwise, so a cadence keeps its name as it grows and outlasts the loss of a scan.
InferredRoles infer_cadences(std::span<RecordingFacts* const> recordings);

// As the files of one scan do. Both must have a start.
bool start_together(const RecordingFacts& a, const RecordingFacts& b);

}  // namespace chirpgrid
