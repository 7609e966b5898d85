#pragma once

#include <chrono>
#include <cstdint>
#include <future>
#include <vector>

#include "server/store/folder/data_folder.h"
#include "server/store/recordings/searches.h"
#include "server/store/work/units.h"
#include "server/store/writer.h"
#include "workunits/split/ordered_jobs.h"

namespace chirpgrid::server {

struct QueuedCounts {
  int64_t added = 0;       // With those that were cancelled, and are queued again.
  int64_t first_seen = 0;  // Without them.
  int64_t duplicates = 0;
};

struct UnitRows {
  store::NewUnit unit;
  store::RecordingUnit place;
  store::NewCleaning cleaning;  // The batch fills in what these say of their files.
};

// The units of a search on their way into the queue. Their samples reach the disk before their
// rows, so a crash leaves nothing worse than files that the next attempt will use. Another
// thread waits for the disk, so the writer and the counts are the batch's until it has committed or
// is destroyed.
class UnitBatch {
 public:
  UnitBatch(const store::DataFolder& folder, store::Writer& writer, SearchId search,
            store::RangeProgress progress, QueuedCounts& counts);

  // These two start a commit when enough units have gathered, or enough time has passed. They throw
  // the failure of the commit before it, or DiskFull. `recorded` is empty if cleaning took nothing
  // out.
  void add(UnitRows rows, std::string samples, std::string recorded);
  void note_streams_added(int64_t streams);

  // Throws InputError if the search has been cancelled meanwhile.
  void commit();

 private:
  struct PackingJob {
    UnitRows rows;
    std::string samples;
    std::string recorded;
  };

  static void pack(PackingJob& job);
  void stage(PackingJob& job);
  void start_commit();
  void write_rows(const std::vector<UnitRows>& batch, const store::StagedSamples& samples,
                  const store::RangeProgress& progress);

  const store::DataFolder& folder_;
  store::Writer& writer_;
  SearchId search_;
  store::RangeProgress progress_;
  QueuedCounts& counts_;
  store::StagedSamples staged_;
  std::vector<UnitRows> waiting_;
  std::chrono::steady_clock::time_point waiting_since_;
  bool has_failed_ = false;  // The units that are being packed are then dropped.
  OrderedJobs<PackingJob> packers_;
  std::future<void> committing_;  // Last, so that it is waited for before the rest goes.
};

}  // namespace chirpgrid::server
