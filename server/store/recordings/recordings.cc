#include "server/store/recordings/recordings.h"

#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

std::string recordings_where(std::string_view condition) {
  return "SELECT id, project_id, fingerprint, name, path, read_options, format, sample_rate_hz, "
         "center_frequency_hz, start_unix_s, duration_s, source_name, right_ascension_hours, "
         "declination_degrees, off_target, samples_fingerprint, first_sample_index, "
         "channel_step_hz, spectrum_s, fine_channels, is_barycentric, observatory, "
         "latitude_degrees, longitude_degrees, height_m, cadence, cadence_is_given, "
         "off_target_is_given FROM recordings WHERE " +
         std::string(condition);
}

void read_recording(const sqlite::Rows& rows, RecordingRow& row) {
  Observatory site;
  std::optional<double> latitude_degrees;
  read_columns(rows, row.id, row.project, row.fingerprint, row.name, row.path, row.read_options,
               row.format, row.sample_rate_hz, row.center_frequency_hz, row.start, row.duration_s,
               row.source_name, row.right_ascension_hours, row.declination_degrees, row.off_target,
               row.samples_fingerprint, row.first_sample_index, row.channel_step_hz, row.spectrum_s,
               row.fine_channels, row.is_barycentric, site.name, latitude_degrees,
               site.longitude_degrees, site.height_m, row.cadence, row.cadence_is_given,
               row.off_target_is_given);
  site.latitude_degrees = latitude_degrees.value_or(0);
  if (latitude_degrees) row.observatory = site;
}

void save_frame(sqlite::Database& db, RecordingId id, const RecordingFacts& facts) {
  const Observatory site = facts.observatory.value_or(Observatory{});
  db.run(
      "UPDATE recordings SET is_barycentric = ?, observatory = ?, "
      "latitude_degrees = iif(?, ?, NULL), longitude_degrees = ?, height_m = ? WHERE id = ?",
      facts.is_barycentric, site.name, facts.observatory.has_value(), site.latitude_degrees,
      site.longitude_degrees, site.height_m, id);
}

}  // namespace

RecordingId save_recording(sqlite::Database& db, const RecordingRow& recording, Time now) {
  constexpr std::string_view kUpsert = R"sql(
    INSERT INTO recordings (id, project_id, fingerprint, name, path, read_options, format,
      sample_rate_hz, center_frequency_hz, start_unix_s, duration_s, source_name,
      right_ascension_hours, declination_degrees, off_target, added_at, samples_fingerprint,
      first_sample_index, channel_step_hz, spectrum_s, fine_channels)
    VALUES ((SELECT 1 + max(recording_id, coalesce((SELECT max(id) FROM recordings), 0))
             FROM highest_removed_ids),
      ?, ?, ?, ?, ?, ?, ?, ?, iif(?, ?, NULL), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET name = excluded.name, path = excluded.path,
      read_options = excluded.read_options, format = excluded.format,
      source_name = excluded.source_name, right_ascension_hours = excluded.right_ascension_hours,
      declination_degrees = excluded.declination_degrees, off_target = excluded.off_target,
      samples_fingerprint = excluded.samples_fingerprint,
      first_sample_index = excluded.first_sample_index
    RETURNING id)sql";
  const std::optional<int64_t> id = db.integer(
      kUpsert, recording.project, recording.fingerprint, recording.name, recording.path,
      recording.read_options, recording.format, recording.sample_rate_hz,
      recording.center_frequency_hz, recording.start.has_value(),
      unix_s(recording.start.value_or(Time{})), recording.duration_s, recording.source_name,
      recording.right_ascension_hours, recording.declination_degrees, recording.off_target,
      unix_s(now), recording.samples_fingerprint, recording.first_sample_index,
      recording.channel_step_hz, recording.spectrum_s, recording.fine_channels);
  save_frame(db, RecordingId{id.value()}, recording);
  save_role(db, RecordingId{id.value()}, recording);
  return RecordingId{id.value()};
}

void save_role(sqlite::Database& db, RecordingId id, const RecordingFacts& facts) {
  db.run(
      "UPDATE recordings SET cadence = ?, cadence_is_given = ?, off_target = ?, "
      "off_target_is_given = ? WHERE id = ?",
      facts.cadence, facts.cadence_is_given, facts.off_target, facts.off_target_is_given, id);
}

std::optional<RecordingRow> find_recording(sqlite::Database& db, ProjectId project,
                                           const std::string& fingerprint) {
  return first_row<RecordingRow>(
      db.query(recordings_where("project_id = ? AND fingerprint = ?"), project, fingerprint),
      read_recording);
}

std::optional<RecordingRow> find_recording(sqlite::Database& db, RecordingId id) {
  return first_row<RecordingRow>(db.query(recordings_where("id = ?"), id), read_recording);
}

std::vector<RecordingRow> recordings_of(sqlite::Database& db, ProjectId project) {
  return all_rows<RecordingRow>(db.query(recordings_where("project_id = ? ORDER BY id"), project),
                                read_recording);
}

std::vector<RecordingRow> recordings_that_may_hold(sqlite::Database& db, ProjectId project,
                                                   const std::string& samples_fingerprint,
                                                   int64_t samples) {
  return all_rows<RecordingRow>(
      db.query(recordings_where("project_id = ?1 AND samples_fingerprint = ?2 UNION ALL ") +
                   recordings_where("project_id = ?1 AND samples_fingerprint IS NULL AND ?3 = "
                                    "(SELECT sum(samples) FROM recording_streams "
                                    "WHERE recording_id = recordings.id) ORDER BY id"),
               project, samples_fingerprint, samples),
      read_recording);
}

void retune_recording(sqlite::Database& db, const RecordingRow& recording) {
  db.run(
      "UPDATE recordings SET name = ?, fingerprint = ?, samples_fingerprint = ?, "
      "sample_rate_hz = ?, center_frequency_hz = ?, start_unix_s = iif(?, ?, NULL), "
      "duration_s = ? WHERE id = ?",
      recording.name, recording.fingerprint, recording.samples_fingerprint,
      recording.sample_rate_hz, recording.center_frequency_hz, recording.start.has_value(),
      unix_s(recording.start.value_or(Time{})), recording.duration_s, recording.id);
}

std::map<StreamId, Stream> streams_of(sqlite::Database& db, RecordingId recording) {
  std::map<StreamId, Stream> streams;
  sqlite::Rows rows = db.query(
      "SELECT id, channel, polarisation, segment, sample_rate_hz, center_frequency_hz, start_s, "
      "samples, real_valued, holds_spectra FROM recording_streams WHERE recording_id = ?",
      recording);
  while (rows.next()) {
    StreamId id{};
    Stream stream;
    read_columns(rows, id, stream.channel, stream.polarisation, stream.segment,
                 stream.sample_rate_hz, stream.center_frequency_hz, stream.start_s, stream.samples,
                 stream.real_valued, stream.holds_spectra);
    streams.emplace(id, stream);
  }
  return streams;
}

StreamId save_stream(sqlite::Database& db, RecordingId recording, const Stream& stream) {
  return StreamId{
      db.integer(
            "INSERT INTO recording_streams (recording_id, channel, polarisation, segment, "
            "sample_rate_hz, center_frequency_hz, start_s, samples, real_valued, holds_spectra) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET samples = excluded.samples RETURNING id",
            recording, stream.channel, stream.polarisation, stream.segment, stream.sample_rate_hz,
            stream.center_frequency_hz, stream.start_s, stream.samples, stream.real_valued,
            stream.holds_spectra)
          .value()};
}

int64_t save_mask(sqlite::Database& db, ProjectId project, const FrequencyMask& mask) {
  return db
      .integer(
          "INSERT INTO frequency_masks (project_id, low_hz, high_hz, note) VALUES (?, ?, ?, ?) "
          "ON CONFLICT DO UPDATE SET note = excluded.note RETURNING id",
          project, mask.low_hz, mask.high_hz, mask.note)
      .value();
}

bool delete_mask(sqlite::Database& db, int64_t id) {
  return db.run("DELETE FROM frequency_masks WHERE id = ?", id) > 0;
}

std::vector<FrequencyMask> frequency_masks(sqlite::Database& db, ProjectId project) {
  return all_rows<FrequencyMask>(
      db.query("SELECT id, low_hz, high_hz, note FROM frequency_masks WHERE project_id = ? "
               "ORDER BY low_hz, high_hz",
               project));
}

}  // namespace chirpgrid::server::store
