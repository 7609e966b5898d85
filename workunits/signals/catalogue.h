// A set of signals, wherever it is kept: in the server's database, or by a search with no server.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "chirpgrid/v1/unit.pb.h"
#include "workunits/recordings/observatory.h"
#include "workunits/signals/hit.h"
#include "workunits/signals/ids.h"
#include "workunits/signals/signal.h"

namespace chirpgrid {

// A question about the signals, and the rows that answer it, as plain values.

// What a person has decided that a signal is. The numbers are stored.
enum class Label : uint8_t { kNone = 0, kCandidate = 1, kInterference = 2, kKnownSource = 3 };

// A signal as it would be seen at rest at the solar system's barycentre.
struct Barycentric {
  double frequency_hz = 0;
  double drift_hz_per_s = 0;
  double earth_drift_hz_per_s = 0;  // What the Earth's motion alone would make a steady tone drift.
};

// Names are as users gave them: any text.
struct SignalRow {
  SignalId id{};
  Signal signal;
  std::vector<Flag> flags;
  ProjectId project_id{};
  std::string project;
  UnitId unit_id{};  // That of the detection which gives it its type.
  std::string unit;
  std::optional<RecordingId> recording_id;  // None for a unit that was added as a file.
  std::string recording;
  std::string source;
  std::optional<Time> start;         // When time_s is 0.
  bool frequency_is_offset = false;  // From a centre that nobody knows.
  std::optional<double> right_ascension_hours;
  std::optional<double> declination_degrees;
  std::optional<int> polarisation;   // Of the stream in which it is strongest.
  std::optional<SignalId> image_of;  // With Flag::kImage, the signal that it mirrors.
  std::optional<RecordingId> off_target_recording;  // With Flag::kOffTarget, the one that shows it.
  std::string cadence;                              // Of its recording, or empty.
  std::optional<Barycentric> barycentric;  // It needs a start, a pointing and an observatory.
  bool is_barycentric = false;             // Its own frequency and drift are so already.
  Label label = Label::kNone;
  std::string note;  // Of the label.
};

// Both ends count.
struct Bounds {
  std::optional<double> least;
  std::optional<double> most;
};

enum class SignalOrder : uint8_t { kPower, kFrequency, kDrift, kTime, kNoiseChance, kId };

struct SignalQuery {
  std::optional<std::vector<ProjectId>> projects;  // Without it, all. If it is empty, none.
  std::optional<RecordingId> recording;
  std::vector<v1::Detection::Type> types;  // If it is empty, all.
  Bounds frequency_hz;
  Bounds drift_hz_per_s;
  Bounds drift_size_hz_per_s;  // Whatever its sign.
  Bounds time_s;
  Bounds power;
  Bounds noise_chance;
  std::vector<Flag> with_flags;     // It has all of these,
  std::vector<Flag> without_flags;  // and none of these.
  std::vector<Label> labels;        // It has one of these. If it is empty, any.
  SignalOrder order = SignalOrder::kPower;
  bool descending = true;
  int64_t offset = 0;
  std::optional<int64_t> limit;

  [[nodiscard]] bool filters_by_flags() const {
    return !with_flags.empty() || !without_flags.empty();
  }
};

// What a recording is of, and how it was made.
struct RecordingFacts {
  std::string name;
  double sample_rate_hz = 0;
  std::optional<double> center_frequency_hz;  // Without it, frequencies are offsets from it.
  std::optional<Time> start;
  double duration_s = 0;
  std::string source_name;
  std::optional<double> right_ascension_hours;
  std::optional<double> declination_degrees;
  bool off_target = false;
  std::string cadence;               // Empty if it is a scan of none.
  bool off_target_is_given = false;  // What the user has not given may be inferred.
  bool cadence_is_given = false;
  std::optional<Observatory> observatory;
  bool is_barycentric = false;  // Its file has had the Earth's motion taken out.
  int64_t first_sample_index = 0;
  // These are a filterbank's. The step is negative if its file starts with the highest channel.
  std::optional<double> channel_step_hz;
  std::optional<double> spectrum_s;
  std::optional<int64_t> fine_channels;
};

// How the stream that holds a signal was tuned.
struct Receiver {
  double center_hz = 0;
  double rate_hz = 0;
  bool is_channel = false;    // Of a filter bank, with others beside it.
  double band_center_hz = 0;  // Of all those channels.
};

struct UnflaggedSignal {
  SignalRow row;           // Without flags, and without what only its unit's settings tell.
  uint32_t detection = 0;  // The index of the one that gives it its type.
  std::optional<Receiver> receiver;  // A filterbank does not tell it.
  std::optional<double> duration_s;  // Of its recording.
  bool off_target = false;           // Its recording is.
};

struct NumberedSignal {
  SignalId id{};
  Signal signal;
};

struct OffTargetScan {
  RecordingId id{};
  std::optional<Time> start;
  double duration_s = 0;
  bool frequency_is_offset = false;
};

struct RecordedBand {
  double low_hz = 0;
  double high_hz = 0;
};

struct FrequencyMask {
  int64_t id = 0;
  double low_hz = 0;
  double high_hz = 0;
  std::string note;
};

// It must not change while it is read.
class Catalogue {
 public:
  virtual ~Catalogue() = default;

  // Heeds all of the query but its flags. `visit` says whether to go on.
  virtual void scan(const SignalQuery& query,
                    const std::function<bool(UnflaggedSignal&)>& visit) = 0;
  // The recording's signals whose box meets the range.
  virtual std::vector<NumberedSignal> signals_meeting(RecordingId id, double low_hz,
                                                      double high_hz) = 0;
  // By power, the highest first.
  virtual std::vector<NumberedSignal> strongest_of(RecordingId id, int count) = 0;
  // Those of the signal's kPiecesAroundATime pieces on either side of that time.
  virtual Hits hits_around(SignalId id, double time_s) = 0;

  virtual RecordingFacts recording(RecordingId id) = 0;
  // It encloses all the recording's streams.
  virtual RecordedBand band_of_recording(RecordingId id) = 0;
  // Of a unit that was added as a file.
  virtual v1::Unit unit_settings(UnitId id) = 0;

  virtual std::vector<FrequencyMask> frequency_masks(ProjectId id) = 0;
  // In order of their ids.
  virtual std::vector<OffTargetScan> off_target_scans(ProjectId id) = 0;
};

// Visits any number of rows, with their flags.
void for_each_signal(Catalogue& catalogue, SignalQuery query,
                     const std::function<void(const SignalRow&)>& visit);
std::vector<SignalRow> list_signals(Catalogue& catalogue, const SignalQuery& query);

}  // namespace chirpgrid
