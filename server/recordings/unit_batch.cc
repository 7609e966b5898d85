#include "server/recordings/unit_batch.h"

#include "common/crypto.h"
#include "server/base/context.h"
#include "server/scheduler/lease_life.h"
#include "server/scheduler/sharing.h"
#include "workunits/formats/packed_samples.h"
#include "workunits/input_error.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kMostUnitsInBatch = 256;     // A running server waits while their rows go in.
constexpr size_t kMostOpenFilesInBatch = 96;  // Two batches fit under a limit of 256.
constexpr std::chrono::seconds kLongestBatch{3};
constexpr size_t kPackers = 3;  // Together they keep up with the thread that hashes and writes.

void queue_unit(const Context& context, const UnitRows& rows, QueuedCounts& counts) {
  const store::NewUnit& unit = rows.unit;
  store::RecordingUnit place = rows.place;
  const bool is_new = store::insert_unit(context.db, unit, context.now);
  place.unit = store::unit_with_digest(context.db, unit.digest).value();
  const bool was_cancelled =
      !is_new && store::unit_facts(context.db, place.unit).state == UnitState::kCancelled;
  store::save_recording_unit(context.db, place);
  store::save_cleaning(context.db, place.unit, rows.cleaning);
  // Its sources may have been searched while the recording was being added.
  if (is_new && !unit.recipe.empty()) place_unit_with_recipe(context, place.unit);
  if (was_cancelled) refresh_unit(context, place.unit);
  ++(is_new || was_cancelled ? counts.added : counts.duplicates);
  if (is_new) ++counts.first_seen;
}

void require_sample_file(const store::DataFolder& folder, const std::string& sha256) {
  if (std::filesystem::exists(folder.samples(sha256))) return;
  throw InputError("its samples were freed meanwhile: repeat the command");
}

}  // namespace

UnitBatch::UnitBatch(const store::DataFolder& folder, store::Writer& writer, SearchId search,
                     store::RangeProgress progress, QueuedCounts& counts)
    : folder_(folder),
      writer_(writer),
      search_(search),
      progress_(progress),
      counts_(counts),
      staged_(folder),
      packers_(kPackers) {}

void UnitBatch::add(UnitRows rows, std::string samples, std::string recorded) {
  packers_.start(
      [&](PackingJob& job) {
        job = {std::move(rows), std::move(samples), std::move(recorded)};
      },
      pack, std::bind_front(&UnitBatch::stage, this));
}

void UnitBatch::note_streams_added(int64_t streams) {
  packers_.finish();
  progress_.streams_added = streams;
}

void UnitBatch::pack(PackingJob& job) {
  job.samples = pack_samples(job.samples);
  if (job.recorded.empty()) return;
  job.rows.cleaning.recorded_sha256 = sha256_hex(job.recorded);
  job.recorded = pack_samples(job.recorded);
}

void UnitBatch::stage(PackingJob& job) try {
  UnitRows& rows = job.rows;
  rows.unit.file_size_bytes = staged_.add(rows.unit.input.samples_sha256, job.samples);
  if (const auto& sha256 = rows.cleaning.recorded_sha256)
    rows.cleaning.recorded_size_bytes = staged_.add(*sha256, job.recorded);
  const auto now = std::chrono::steady_clock::now();
  if (waiting_.empty()) waiting_since_ = now;
  waiting_.push_back(std::move(rows));
  if (waiting_.size() == kMostUnitsInBatch || staged_.open_files() >= kMostOpenFilesInBatch ||
      now - waiting_since_ > kLongestBatch) {
    start_commit();
  }
} catch (...) {
  has_failed_ = true;
  throw;
}

void UnitBatch::commit() {
  if (!has_failed_) packers_.finish();
  start_commit();
  committing_.get();
}

void UnitBatch::start_commit() {
  if (committing_.valid()) committing_.get();
  committing_ =
      std::async(std::launch::async, &UnitBatch::write_rows, this, std::exchange(waiting_, {}),
                 std::exchange(staged_, store::StagedSamples(folder_)), progress_);
}

void UnitBatch::write_rows(const std::vector<UnitRows>& batch, const store::StagedSamples& samples,
                           const store::RangeProgress& progress) {
  samples.make_durable();
  const Policy policy;
  QueuedCounts counts = counts_;  // They count only if the transaction holds.
  writer_.transact([&] {
    const Context context = live_context(writer_.db(), policy);
    if (store::is_cancelled(context.db, search_))
      throw InputError("it was cancelled or removed meanwhile");
    for (const UnitRows& rows : batch) {
      // Samples are freed within a transaction too, so this holds until the commit.
      require_sample_file(folder_, rows.unit.input.samples_sha256);
      if (const auto& sha256 = rows.cleaning.recorded_sha256) require_sample_file(folder_, *sha256);
      queue_unit(context, rows, counts);
    }
    store::set_range_progress(context.db, progress);
  });
  counts_ = counts;
}

}  // namespace chirpgrid::server
