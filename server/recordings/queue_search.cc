#include "server/recordings/queue_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/crypto.h"
#include "server/recordings/source_book.h"
#include "server/scheduler/intake.h"
#include "workunits/intake/request.h"
#include "workunits/intake/unit_making.h"

namespace chirpgrid::server {
namespace {

UnitRows rows_of(PlannedUnit& made, const std::string& samples, const SearchToQueue& job,
                 const SearchPlan& plan, SearchId search, StreamId stream) {
  const UnitPlace& place = made.place;
  store::NewUnit row = unit_row(job.project, made.unit, samples, made.cost);
  // Not of its settings: ranges that overlap share units, though their thresholds differ a little.
  std::string identity =
      fmt::format("search {} {} {} {} {}", number(search), number(stream), place.start_s,
                  made.unit.band().base_frequency_hz(), row.input.samples_sha256);
  // Two analyses may have the very same samples.
  if (made.part->analysis != all_analyses().front()) identity += made.part->analysis->name();
  row.digest = sha256_hex(identity);
  return {std::move(row),
          {{},
           search,
           stream,
           place.start_s,
           place.duration_s,
           place.usable.low_hz,
           place.usable.high_hz,
           static_cast<double>(made.part->units) / static_cast<double>(plan.units)},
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
  if (!row.observatory) row.observatory = description.observatory;
  row.is_barycentric = description.is_barycentric;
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
      require_room_for(folder, plan, store::kept_unit_bytes(db, outcome.search));
    }
    for (const Stream& stream : streams)
      stream_ids.push_back(store::save_stream(db, row.id, stream));
  });
  make_durable_folder(folder.sample_folder());
  UnitBatch batch(folder, writer, outcome.search, progress, outcome);
  UnitOrder order{plan, row, {}};
  order.options.scratch_folder = folder.root();
  order.options.on_progress = job.on_progress;
  if (!job.request.again)
    order.first_stream = stream_to_resume_at(job.recording.description(), progress.streams_added);
  for (size_t i = 0; i < order.first_stream; ++i) outcome.duplicates += plan.units_of(i);
  SourceBook sources(fmt::format("{} {}", number(outcome.search), selection_json(plan.selection)),
                     streams);
  order.on_unit = [&](PlannedUnit made) {
    std::string samples = std::exchange(*made.unit.mutable_samples()->mutable_data(), {});
    UnitRows rows = rows_of(made, samples, job, plan, outcome.search, stream_ids[made.stream]);
    sources.enter(made, rows.unit);
    batch.add(std::move(rows), std::move(samples), std::move(made.recorded));
  };
  order.on_streams_done = [&](size_t done) {
    sources.forget_sources();
    batch.note_streams_added(static_cast<int64_t>(done));
  };
  try {
    outcome.masked_samples = make_units(job.recording, order);
  } catch (const store::DiskFull& full) {
    // Only the split shows which units hold interference, and so need a second file.
    batch.commit();
    throw InputError(fmt::format(
        "{}. {} of its {} units are in: make room, then repeat the command to add the rest",
        full.what(), outcome.added + outcome.duplicates, plan.units));
  }
  batch.commit();
}

void require_room_for(const store::DataFolder& folder, const SearchPlan& plan, int64_t kept_bytes) {
  const int64_t needed = plan.size_bytes + plan.scratch_bytes - kept_bytes;
  if (needed <= folder.room_bytes()) return;
  throw InputError(fmt::format(
      "it needs {} MiB of disk, and {} has room for {} MiB: free finished recordings, or choose "
      "a range with --from, --to, --min-frequency or --max-frequency",
      needed >> 20, folder.root().string(), folder.room_bytes() >> 20));
}

}  // namespace chirpgrid::server
