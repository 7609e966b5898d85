#include "server/recordings/queue_search.h"

#include <fmt/core.h>

#include "common/crypto.h"
#include "server/scheduler/intake.h"
#include "workunits/analysis.h"
#include "workunits/intake/stored_json.h"

namespace chirpgrid::server {
namespace {

class SearchQueuer {
 public:
  SearchQueuer(const store::DataFolder& folder, store::Writer& writer, const SearchToQueue& job,
               QueuedSearch& outcome)
      : folder_(folder),
        writer_(writer),
        job_(job),
        description_(job.recording.description()),
        outcome_(outcome) {}

  void run() {
    writer_.transact([&] { enter_search(); });
    make_durable_folder(folder_.sample_folder());
    UnitBatch batch(folder_, writer_, outcome_.search, progress_, outcome_);
    try {
      split_streams_into(batch);
    } catch (const store::DiskFull& full) {
      // Only the split shows which units hold interference, and so need a second file.
      batch.commit();
      throw InputError(fmt::format(
          "{}. {} of its {} units are in: make room, then repeat the command to add the rest",
          full.what(), outcome_.added + outcome_.duplicates, job_.plan.units));
    }
    batch.commit();
  }

 private:
  void split_streams_into(UnitBatch& batch) {
    for (size_t i = 0; i < description_.streams.size(); ++i) {
      const int64_t units = job_.plan.streams[i].units;
      if (!job_.request.again && static_cast<int64_t>(i) < progress_.streams_added) {
        outcome_.duplicates += units;
      } else if (units > 0) {
        split_into(batch, i);
      }
      units_passed_ += static_cast<double>(units);
      batch.note_streams_added(static_cast<int64_t>(i) + 1);
    }
  }

  void enter_search() {
    const std::string& print = job_.identity.fingerprint;
    sqlite::Database& db = writer_.db();
    const Time now = std::chrono::system_clock::now();
    row_ = store::find_recording(db, job_.project, print)
               .value_or(store::RecordingRow{facts_of(description_)});
    row_.project = job_.project;
    row_.fingerprint = print;
    row_.samples_fingerprint = job_.identity.samples_fingerprint;
    row_.first_sample_index = description_.first_sample_index;
    row_.path = std::filesystem::absolute(description_.files.front());
    row_.read_options = reading_options_json(job_.request.reading);
    row_.format = description_.format;
    apply_labels(job_.request.labels, row_);
    outcome_.recording = store::save_recording(db, row_, now);
    outcome_.search =
        store::save_search(db, outcome_.recording, job_.plan.settings, job_.request.again, now);
    progress_ = store::save_search_range(db, outcome_.search, selection_json(job_.plan.selection),
                                         std::ssize(description_.streams), job_.plan.units);
    outcome_.was_wholly_added = progress_.streams_added >= std::ssize(description_.streams);
    if (job_.request.again || !outcome_.was_wholly_added) {
      require_room_for(folder_, job_.plan, store::kept_unit_bytes(db, outcome_.search));
    }
    for (const Stream& stream : description_.streams) {
      stream_ids_.push_back(store::save_stream(db, outcome_.recording, stream));
    }
  }

  void split_into(UnitBatch& batch, size_t index) {
    const StreamSplit& split = job_.plan.streams[index];
    const UnitCost cost = analysis_of(split.typical_unit).cost(split.typical_unit);
    SplitOptions options;
    options.scratch_folder = folder_.root();
    options.on_progress = [&](double share) {
      job_.on_progress((units_passed_ + share * static_cast<double>(split.units)) /
                       static_cast<double>(job_.plan.units));
    };
    const auto queue = [&](SplitUnit made) {
      v1::Unit& unit = made.unit;
      const UnitPlace& place = made.place;
      const std::string samples = std::move(*unit.mutable_samples()->mutable_data());
      unit.mutable_samples()->clear_data();
      store::NewUnit row = unit_row(job_.project, unit, samples, cost);
      // Not of its settings: ranges that overlap share units, though their thresholds differ a
      // little.
      row.digest = sha256_hex(
          fmt::format("search {} {} {} {} {}", number(outcome_.search), number(stream_ids_[index]),
                      place.start_s, unit.band().base_frequency_hz(), row.input.samples_sha256));
      UnitRows rows{std::move(row),
                    {{},
                     outcome_.search,
                     stream_ids_[index],
                     place.start_s,
                     place.duration_s,
                     place.usable.low_hz,
                     place.usable.high_hz},
                    {}};
      rows.cleaning.cleaning = std::move(made.cleaning);
      batch.add(std::move(rows), samples, made.recorded);
    };
    outcome_.masked_samples +=
        split_planned_stream(job_.recording, row_, job_.plan, index, options, queue);
  }

  const store::DataFolder& folder_;
  store::Writer& writer_;
  const SearchToQueue& job_;
  const RecordingDescription& description_;
  QueuedSearch& outcome_;
  store::RecordingRow row_;
  store::RangeProgress progress_;
  std::vector<StreamId> stream_ids_;
  double units_passed_ = 0;
};

}  // namespace

void queue_search(const store::DataFolder& folder, store::Writer& writer, const SearchToQueue& job,
                  QueuedSearch& outcome) {
  SearchQueuer(folder, writer, job, outcome).run();
}

void require_room_for(const store::DataFolder& folder, const RecordingSplit& split,
                      int64_t kept_bytes) {
  const int64_t needed = split.size_bytes + split.scratch_bytes - kept_bytes;
  if (needed <= folder.room_bytes()) return;
  throw InputError(fmt::format(
      "it needs {} MiB of disk, and {} has room for {} MiB: free finished recordings, or choose "
      "a range with --from, --to, --min-frequency or --max-frequency",
      needed >> 20, folder.root().string(), folder.room_bytes() >> 20));
}

}  // namespace chirpgrid::server
