#include "server/recordings/queue_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/crypto.h"
#include "server/scheduler/intake.h"
#include "workunits/analysis.h"
#include "workunits/intake/request.h"

namespace chirpgrid::server {
namespace {

UnitRows rows_of(SplitUnit& made, const std::string& samples, const SearchToQueue& job,
                 const UnitCost& cost, SearchId search, StreamId stream) {
  const UnitPlace& place = made.place;
  store::NewUnit row = unit_row(job.project, made.unit, samples, cost);
  // Not of its settings: ranges that overlap share units, though their thresholds differ a little.
  row.digest =
      sha256_hex(fmt::format("search {} {} {} {} {}", number(search), number(stream), place.start_s,
                             made.unit.band().base_frequency_hz(), row.input.samples_sha256));
  return {std::move(row),
          {{},
           search,
           stream,
           place.start_s,
           place.duration_s,
           place.usable.low_hz,
           place.usable.high_hz},
          {std::move(made.cleaning), {}, 0}};
}

store::RecordingRow save_recording_of(sqlite::Database& db, const SearchToQueue& job, Time now) {
  const RecordingDescription& description = job.recording.description();
  store::RecordingRow row = store::find_recording(db, job.project, job.identity.fingerprint)
                                .value_or(store::RecordingRow{facts_of(description)});
  row.project = job.project;
  row.fingerprint = job.identity.fingerprint;
  row.samples_fingerprint = job.identity.samples_fingerprint;
  row.first_sample_index = description.first_sample_index;
  row.path = std::filesystem::absolute(description.files.front());
  row.read_options = reading_options_json(job.request.reading);
  row.format = description.format;
  apply_labels(job.request.labels, row);
  row.id = store::save_recording(db, row, now);
  return row;
}

}  // namespace

void queue_search(const store::DataFolder& folder, store::Writer& writer, const SearchToQueue& job,
                  const SearchPlan& plan, QueuedSearch& outcome) {
  const std::vector<Stream>& streams = job.recording.description().streams;
  store::RecordingRow row;
  store::RangeProgress progress;
  std::vector<StreamId> stream_ids;
  writer.transact([&] {
    sqlite::Database& db = writer.db();
    const Time now = std::chrono::system_clock::now();
    row = save_recording_of(db, job, now);
    outcome.recording = row.id;
    outcome.search = store::save_search(db, row.id, plan.settings, job.request.again, now);
    progress = store::save_search_range(db, outcome.search, selection_json(plan.selection),
                                        std::ssize(streams), plan.units);
    outcome.was_wholly_added = progress.streams_added >= std::ssize(streams);
    if (job.request.again || !outcome.was_wholly_added) {
      require_room_for(folder, {&plan, 1}, store::kept_unit_bytes(db, outcome.search));
    }
    for (const Stream& stream : streams)
      stream_ids.push_back(store::save_stream(db, row.id, stream));
  });
  make_durable_folder(folder.sample_folder());
  UnitBatch batch(folder, writer, outcome.search, progress, outcome);
  double units_passed = 0;
  const auto queue_stream = [&](size_t index) {
    const StreamSplit& split = plan.streams[index];
    const UnitCost cost = analysis_of(split.typical_unit).cost(split.typical_unit);
    SplitOptions options;
    options.scratch_folder = folder.root();
    options.on_progress = [&](double share) {
      job.on_progress((units_passed + share * static_cast<double>(split.units)) /
                      static_cast<double>(plan.units));
    };
    return split_planned_stream(job.recording, row, plan, index, options, [&](SplitUnit made) {
      const std::string samples = std::exchange(*made.unit.mutable_samples()->mutable_data(), {});
      batch.add(rows_of(made, samples, job, cost, outcome.search, stream_ids[index]), samples,
                made.recorded);
    });
  };
  try {
    for (int64_t i = 0; i < std::ssize(streams); ++i) {
      const int64_t units = plan.streams[i].units;
      if (!job.request.again && i < progress.streams_added) {
        outcome.duplicates += units;
      } else if (units > 0) {
        outcome.masked_samples += queue_stream(i);
      }
      units_passed += static_cast<double>(units);
      batch.note_streams_added(i + 1);
    }
  } catch (const store::DiskFull& full) {
    // Only the split shows which units hold interference, and so need a second file.
    batch.commit();
    throw InputError(fmt::format(
        "{}. {} of its {} units are in: make room, then repeat the command to add the rest",
        full.what(), outcome.added + outcome.duplicates, plan.units));
  }
  batch.commit();
}

void require_room_for(const store::DataFolder& folder, std::span<const SearchPlan> plans,
                      int64_t kept_bytes) {
  int64_t needed =
      std::ranges::max_element(plans, {}, &SearchPlan::scratch_bytes)->scratch_bytes - kept_bytes;
  for (const SearchPlan& plan : plans) needed += plan.size_bytes;
  if (needed <= folder.room_bytes()) return;
  throw InputError(fmt::format(
      "it needs {} MiB of disk, and {} has room for {} MiB: free finished recordings, or choose "
      "a range with --from, --to, --min-frequency or --max-frequency",
      needed >> 20, folder.root().string(), folder.room_bytes() >> 20));
}

}  // namespace chirpgrid::server
