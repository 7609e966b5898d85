// Cancelling searches, freeing their samples, and removing recordings and projects. Credit stays.

#pragma once

#include <cstdint>
#include <functional>

#include "server/base/records.h"
#include "server/store/writer.h"

namespace chirpgrid::server {

// Counts the units that were not done. A lease whose work has begun may still be reported and paid.
int64_t cancel_search(store::Writer& writer, SearchId search);

struct Freed {
  int64_t bytes = 0;
  int64_t kept_units = 0;
};

// A file stays if another unit needs it. Unless `forced`, a unit stays whose result is unconfirmed
// and not from the operator's machine. Throws Refusal while a unit of the recording may still be
// searched or checked.
Freed free_samples(const store::DataFolder& folder, store::Writer& writer, RecordingId recording,
                   bool forced);

struct Removed {
  int64_t units = 0;
  int64_t signals = 0;
  int64_t unchecked_results = 0;  // They earn nothing, since nothing is left to check them against.
  int64_t freed_bytes = 0;
  int64_t kept_labels = 0;
};

// These go through the units in short transactions, so a server may be running. Leases end at once.
// If one is cut short, it can be repeated.

// `finish` runs in the transaction that finds no unit left.
Removed remove_units_of(const store::DataFolder& folder, store::Writer& writer,
                        RecordingId recording, const std::function<void()>& finish);
Removed remove_recording(const store::DataFolder& folder, store::Writer& writer,
                         RecordingId recording);
// A server always has a project, so an empty default one follows the last.
Removed remove_project(const store::DataFolder& folder, store::Writer& writer, ProjectId project);

}  // namespace chirpgrid::server
