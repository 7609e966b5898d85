#include "server/recordings/identity.h"

#include <algorithm>
#include <array>

#include "common/crypto.h"
#include "workunits/input_error.h"
#include "workunits/intake/request.h"

namespace chirpgrid::server {
namespace {

// An earlier version stored only the quick fingerprint. Such a row's own file can tell the rest,
// and if that is gone, the quick one is all there is to go by.
bool may_have_samples(const store::RecordingRow& row, const std::string& samples_digest) {
  if (row.samples_fingerprint) return *row.samples_fingerprint == samples_digest;
  try {
    for (const auto& own : open_recordings(row.path, parse_reading_options(row.read_options))) {
      if (fingerprint(*own) == row.fingerprint) return own->samples_digest() == samples_digest;
    }
  } catch (const InputError&) {
    return true;
  }
  return true;
}

// Whether the samples, under the row's own tuning and times, give its fingerprint.
bool fit_stored_tuning(sqlite::Database& db, const store::RecordingRow& row,
                       const std::vector<std::string>& probes) {
  std::vector<Stream> streams;
  for (const auto& [id, stream] : store::streams_of(db, row.id)) streams.push_back(stream);
  if (streams.size() != probes.size()) return false;
  if (!row.start) return fingerprint(probes, streams, std::nullopt) == row.fingerprint;
  // A fingerprint has the start to the microsecond, and the row's float is nearly as fine.
  return std::ranges::any_of(std::array{0.0, -1e-6, 1e-6}, [&](double error_s) {
    const auto start = utc_from_unix(row.start->time_since_epoch().count(), error_s);
    return fingerprint(probes, streams, start) == row.fingerprint;
  });
}

}  // namespace

RecordingIdentity identify(sqlite::Database& db, ProjectId project, Recording& recording) {
  const RecordingDescription& description = recording.description();
  RecordingIdentity identity{probe_streams(recording), {}, recording.samples_digest()};
  const std::string quick = fingerprint(identity.probes, description.streams, description.start);
  const auto earlier = store::find_recording(db, project, quick);
  identity.fingerprint = earlier && may_have_samples(*earlier, identity.samples_fingerprint)
                             ? quick
                             : sha256_hex(quick + identity.samples_fingerprint);
  return identity;
}

bool seems_to_be(Recording& recording, const store::RecordingRow& stored) {
  const std::string quick = fingerprint(recording);
  return stored.fingerprint == quick ||
         stored.fingerprint == sha256_hex(quick + stored.samples_fingerprint.value_or(""));
}

std::vector<store::RecordingRow> other_readings(sqlite::Database& db, ProjectId project,
                                                const RecordingDescription& description,
                                                const RecordingIdentity& identity) {
  int64_t samples = 0;
  for (const Stream& stream : description.streams) samples += stream.samples;
  std::vector<store::RecordingRow> rows =
      store::recordings_that_may_hold(db, project, identity.samples_fingerprint, samples);
  std::erase_if(rows, [&](const store::RecordingRow& row) {
    return row.fingerprint == identity.fingerprint ||
           !(row.samples_fingerprint || fit_stored_tuning(db, row, identity.probes)) ||
           !may_have_samples(row, identity.samples_fingerprint);
  });
  return rows;
}

}  // namespace chirpgrid::server
