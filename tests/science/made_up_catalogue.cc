#include "tests/science/made_up_catalogue.h"

#include <sqlite3.h>

#include <random>

namespace chirpgrid::server {
namespace {

constexpr int kSpectraInUnit = 8;
constexpr int kStepsCountedAtOnce = 10;

Hit hit_of(const SeenTone& tone, double time_s, double spectrum_s) {
  const double drift_hz_per_s = tone.drift_hz_per_s + tone.bend_hz_per_s2 * time_s;
  const double power = tone.cn0_hz * spectrum_s;
  return {.type = tone.period_s > 0 ? v1::Detection::PULSE : v1::Detection::SPIKE,
          .time_s = time_s,
          .frequency_hz =
              kMadeUpCenterHz + tone.start_hz + (tone.drift_hz_per_s + drift_hz_per_s) / 2 * time_s,
          .drift_hz_per_s = drift_hz_per_s,
          .drift_error_hz_per_s = 0.7 / (spectrum_s * spectrum_s),
          .fft_length = static_cast<uint32_t>(spectrum_s * kMadeUpRateHz),
          .spectrum_s = spectrum_s,
          .span_s = spectrum_s,
          .period_s = tone.period_s,
          .power = power,
          .strength = power,
          .threshold = 24,
          .noise_chance = 1 / power,
          .cn0_hz = tone.cn0_hz,
          .frequency_error_hz = 0.25 / spectrum_s + tone.vagueness_hz,
          .broadband = tone.broadband};
}

}  // namespace

MadeUpCatalogue::MadeUpCatalogue(const store::DataFolder& folder) : db_(folder.open_or_create()) {
  // No host has reported these results.
  db_.execute("PRAGMA foreign_keys=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-65536");
}

RecordingId MadeUpCatalogue::add_recording(const MadeUpRecording& recording) {
  db_.run(
      "INSERT INTO recordings (project_id, fingerprint, name, path, read_options, format, "
      "sample_rate_hz, center_frequency_hz, start_unix_s, duration_s, source_name, off_target, "
      "added_at) VALUES (1, hex(randomblob(16)), 'scan', '', '{}', '', ?, ?, ?, ?, '', ?, 0)",
      kMadeUpRateHz, recording.center_hz, recording.start_unix_s, recording.duration_s,
      recording.off_target);
  const RecordingId id{db_.last_insert_id()};
  for (int channel = 0; channel < recording.channels; ++channel) {
    db_.run(
        "INSERT INTO recording_streams (recording_id, channel, polarisation, segment, "
        "sample_rate_hz, center_frequency_hz, start_s, samples, real_valued) "
        "VALUES (?, ?, 0, 0, ?, ?, 0, ?, 0)",
        id, channel, kMadeUpRateHz,
        recording.center_hz + (channel - (recording.channels - 1) / 2.0) * kMadeUpRateHz,
        std::llround(recording.duration_s * kMadeUpRateHz));
  }
  return id;
}

UnitSignals MadeUpCatalogue::add_unit(RecordingId recording, const MadeUpUnit& place,
                                      const std::vector<SeenTone>& tones) {
  db_.run("INSERT INTO units (project_id, analysis, operations) VALUES (1, '', 0)");
  const UnitId id{db_.last_insert_id()};
  db_.run(
      "INSERT INTO unit_inputs (unit_id, name, digest, samples_sha256, samples_size_bytes, "
      "max_result_bytes, added_at, settings) VALUES (?1, 'unit', 'of ' || ?1, '', 0, 0, 0, x'')",
      id);
  sqlite::Rows stream = db_.query(
      "SELECT id, center_frequency_hz FROM recording_streams WHERE recording_id = ? "
      "AND channel = ?",
      recording, place.channel);
  stream.next();
  db_.run(
      "INSERT INTO recording_units (unit_id, search_id, stream_id, start_s, duration_s, low_hz, "
      "high_hz) VALUES (?, 0, ?, ?, ?, 0, 0)",
      id, stream.integer(0), place.start_s, place.duration_s);
  UnitSignals unit{id,
                   ResultId{number(id)},
                   recording,
                   {place.start_s, place.duration_s, stream.real(1), kMadeUpRateHz}};
  const double spectrum_s = place.duration_s / kSpectraInUnit;
  uint32_t index = 0;
  for (const SeenTone& tone : tones) {
    Hits hits;
    for (int spectrum = 0; spectrum < kSpectraInUnit; ++spectrum) {
      const double time_s = place.start_s + (spectrum + 0.5) * spectrum_s;
      if (time_s < tone.on.first_s || time_s > tone.on.last_s) continue;
      hits.push_back(hit_of(tone, time_s, spectrum_s));
      hits.back().unit = id;
      hits.back().index = index++;
    }
    if (!hits.empty()) unit.pieces.push_back(std::move(hits));
  }
  return unit;
}

RecordingId MadeUpCatalogue::observe(const MadeUpRecording& recording,
                                     const std::vector<SeenTone>& tones) {
  const RecordingId id = add_recording(recording);
  stand(add_unit(id, {.duration_s = recording.duration_s}, tones));
  return id;
}

void MadeUpCatalogue::stand(const UnitSignals& unit) {
  sqlite::Transaction transaction(db_);
  db_.run("UPDATE units SET result_id = ? WHERE id = ?", unit.result, unit.unit);
  Joiner joiner(db_, cache_);
  joiner.replace(unit);
  joiner.finish();
  transaction.commit();
}

void MadeUpCatalogue::fall(UnitSignals unit) {
  unit.result.reset();
  unit.pieces.clear();
  stand(unit);
}

int64_t MadeUpCatalogue::sql_steps_of(const std::function<void()>& work) {
  int64_t steps = 0;
  const auto count = [](void* total) {
    *static_cast<int64_t*>(total) += kStepsCountedAtOnce;
    return 0;
  };
  sqlite3_progress_handler(db_.handle(), kStepsCountedAtOnce, count, &steps);
  work();
  sqlite3_progress_handler(db_.handle(), 0, nullptr, nullptr);
  return steps;
}

std::vector<SeenTone> twenty_carriers(uint64_t seed, double drift_hz_per_s) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> cn0_hz(400, 800);
  std::vector<SeenTone> carriers;
  carriers.reserve(20);
  for (int i = 0; i < 20; ++i)
    carriers.push_back({-1840.0 + 190 * i, drift_hz_per_s, cn0_hz(random)});
  return carriers;
}

}  // namespace chirpgrid::server
