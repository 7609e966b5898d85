// Recordings, and the operator's frequency masks.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"
#include "workunits/recordings/stream.h"
#include "workunits/signals/catalogue.h"

namespace chirpgrid::server::store {

struct RecordingRow : RecordingFacts {
  RecordingId id{};
  ProjectId project{};
  std::string fingerprint{};
  std::string path{};
  std::string read_options{};
  std::string format{};
  std::optional<std::string> samples_fingerprint{};  // Absent if only its fingerprint is known.
};

// Inserts the row, or writes it over the one with its project and fingerprint.
RecordingId save_recording(sqlite::Database& db, const RecordingRow& recording, Time now);
// Writes only its cadence and whether it is off target.
void save_role(sqlite::Database& db, RecordingId id, const RecordingFacts& facts);
std::optional<RecordingRow> find_recording(sqlite::Database& db, ProjectId project,
                                           const std::string& fingerprint);
std::optional<RecordingRow> find_recording(sqlite::Database& db, RecordingId id);
std::vector<RecordingRow> recordings_of(sqlite::Database& db, ProjectId project);

// Those with this fingerprint of their samples, and those with none that have this many samples.
std::vector<RecordingRow> recordings_that_may_hold(sqlite::Database& db, ProjectId project,
                                                   const std::string& samples_fingerprint,
                                                   int64_t samples);
// Gives the row with this id its name, fingerprints, rate, centre, start and duration.
void retune_recording(sqlite::Database& db, const RecordingRow& recording);

// Their ids rise in the order of the recording's description.
std::map<StreamId, Stream> streams_of(sqlite::Database& db, RecordingId recording);
// Inserts the stream if it is new.
StreamId save_stream(sqlite::Database& db, RecordingId recording, const Stream& stream);

// Gives its id. A mask with the same edges only gets the new note.
int64_t save_mask(sqlite::Database& db, ProjectId project, const FrequencyMask& mask);
bool delete_mask(sqlite::Database& db, int64_t id);
// By their lower edge.
std::vector<FrequencyMask> frequency_masks(sqlite::Database& db, ProjectId project);

}  // namespace chirpgrid::server::store
