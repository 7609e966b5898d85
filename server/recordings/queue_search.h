// From a recording to queued units.

#pragma once

#include <functional>

#include "server/recordings/identity.h"
#include "server/recordings/unit_batch.h"
#include "server/store/recordings/recordings.h"
#include "workunits/intake/search_plan.h"

namespace chirpgrid::server {

struct QueuedSearch : QueuedCounts {
  RecordingId recording{};
  SearchId search{};
  int64_t masked_samples = 0;     // Over all the streams that were read.
  bool was_wholly_added = false;  // With these settings and ranges, before this attempt.
};

struct SearchToQueue {
  ProjectId project{};
  Recording& recording;
  const RecordingIdentity& identity;
  const RecordingRequest& request;
  std::function<void(double)> on_progress;  // With the share that is done.
};

// Splits the recording and queues its units, from the stream at which an earlier attempt stopped.
// If it throws, `outcome` counts the units that went in before.
void queue_search(const store::DataFolder& folder, store::Writer& writer, const SearchToQueue& job,
                  const SearchPlan& plan, QueuedSearch& outcome);

// Throws InputError unless the units fit on the disk, with `kept_bytes` of them there already.
void require_room_for(const store::DataFolder& folder, const SearchPlan& plan, int64_t kept_bytes);

}  // namespace chirpgrid::server
