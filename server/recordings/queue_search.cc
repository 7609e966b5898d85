#include "server/recordings/queue_search.h"

#include <fmt/core.h>

#include "common/crypto.h"
#include "server/base/request_limits.h"
#include "server/scheduler/intake.h"
#include "workunits/analysis.h"
#include "workunits/input_error.h"
#include "workunits/intake/stored_json.h"
#include "workunits/split/split.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kMaxRecordingNameBytes = 150;  // Its units' names add to it.

class MaskCounter : public StreamReader {
 public:
  MaskCounter(std::unique_ptr<StreamReader> reader, int64_t& masked_samples)
      : reader_(std::move(reader)), masked_samples_(masked_samples) {}

  SampleBlock next() override {
    SampleBlock block = reader_->next();
    for (const SampleRange& range : block.masked) masked_samples_ += range.count;
    return block;
  }

 private:
  std::unique_ptr<StreamReader> reader_;
  int64_t& masked_samples_;
};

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
          full.what(), outcome_.added + outcome_.duplicates, job_.plan.layout.units));
    }
    batch.commit();
  }

 private:
  void split_streams_into(UnitBatch& batch) {
    for (size_t i = 0; i < description_.streams.size(); ++i) {
      const int64_t units = job_.plan.layout.streams[i].units();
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
    row_ =
        store::find_recording(db, job_.project, print).value_or(row_of_new_recording(description_));
    row_.project = job_.project;
    row_.fingerprint = print;
    row_.samples_fingerprint = job_.identity.samples_fingerprint;
    row_.first_sample_index = description_.first_sample_index;
    row_.path = std::filesystem::absolute(description_.files.front());
    row_.read_options = reading_options_json(job_.request.reading);
    row_.format = description_.format;
    apply_labels(job_.request.labels, row_);
    outcome_.recording = store::save_recording(db, row_, now);
    outcome_.search = store::save_search(db, outcome_.recording, settings_json(job_.plan.settings),
                                         job_.request.again, now);
    progress_ = store::save_search_range(db, outcome_.search, selection_json(job_.plan.selection),
                                         std::ssize(description_.streams), job_.plan.layout.units);
    outcome_.was_wholly_added = progress_.streams_added >= std::ssize(description_.streams);
    if (job_.request.again || !outcome_.was_wholly_added) {
      require_room_for(folder_, job_.plan.layout, store::kept_unit_bytes(db, outcome_.search));
    }
    for (const Stream& stream : description_.streams) {
      stream_ids_.push_back(store::save_stream(db, outcome_.recording, stream));
    }
  }

  [[nodiscard]] SplitOptions split_options(const Stream& stream) const {
    SplitOptions options;
    options.name = row_.name;
    if (description_.channels > 1) options.name += fmt::format(".c{}", stream.channel);
    if (description_.polarisations > 1) options.name += fmt::format(".p{}", stream.polarisation);
    if (description_.streams.back().segment > 0)
      options.name += fmt::format(".s{}", stream.segment);
    if (description_.start) options.start_julian_date = julian_date(*description_.start);
    if (row_.right_ascension_hours && row_.declination_degrees) {
      options.pointing.emplace().set_right_ascension_hours(*row_.right_ascension_hours);
      options.pointing->set_declination_degrees(*row_.declination_degrees);
    }
    options.scratch_folder = folder_.root();
    return options;
  }

  void split_into(UnitBatch& batch, size_t index) {
    const StreamLayout& layout = job_.plan.layout.streams[index];
    const v1::Unit blank = layout.blank_unit(0);
    const UnitCost cost = analysis_of(blank).cost(blank);  // Its bands cost the same.
    SplitOptions options = split_options(layout.stream);
    options.on_progress = [&](double share) {
      job_.on_progress((units_passed_ + share * static_cast<double>(layout.units())) /
                       static_cast<double>(job_.plan.layout.units));
    };
    MaskCounter reader(job_.recording.read(index, job_.plan.ranges[index]),
                       outcome_.masked_samples);
    split_stream(reader, layout, options, [&](SplitUnit made) {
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
    });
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

store::RecordingRow row_of_new_recording(const RecordingDescription& description) {
  store::RecordingRow row;
  row.name = cleaned(description.name, kMaxRecordingNameBytes);
  row.sample_rate_hz = description.sample_rate_hz;
  row.center_frequency_hz = description.center_frequency_hz;
  if (description.start) row.start = Time(description.start->time_since_epoch());
  row.duration_s = description.duration_s();
  row.source_name = cleaned(description.source_name, kMaxTextBytes);
  row.right_ascension_hours = description.right_ascension_hours;
  row.declination_degrees = description.declination_degrees;
  return row;
}

void require_room_for(const store::DataFolder& folder, const RecordingLayout& layout,
                      int64_t kept_bytes) {
  const int64_t needed = layout.size_bytes + layout.scratch_bytes - kept_bytes;
  if (needed <= folder.room_bytes()) return;
  throw InputError(fmt::format(
      "it needs {} MiB of disk, and {} has room for {} MiB: free finished recordings, or choose "
      "a range with --from, --to, --min-frequency or --max-frequency",
      needed >> 20, folder.root().string(), folder.room_bytes() >> 20));
}

void apply_labels(const RecordingLabels& labels, store::RecordingRow& row) {
  if (labels.source_name) row.source_name = cleaned(*labels.source_name, kMaxTextBytes);
  if (labels.right_ascension_hours) row.right_ascension_hours = labels.right_ascension_hours;
  if (labels.declination_degrees) row.declination_degrees = labels.declination_degrees;
  row.off_target = labels.off_target.value_or(row.off_target);
}

}  // namespace chirpgrid::server
