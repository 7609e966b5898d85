// Reading the signals. Any connection will do, and nothing is written. A running server keeps them
// up to date to within a second or two.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/sqlite.h"
#include "server/records.h"
#include "server/science/signal.h"

namespace chirpgrid::server {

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
  std::vector<SignalType> types;  // If it is empty, all.
  Bounds frequency_hz;
  Bounds drift_hz_per_s;
  Bounds drift_size_hz_per_s;  // Whatever its sign.
  Bounds time_s;
  Bounds power;
  Bounds noise_chance;
  std::vector<Flag> with_flags;     // It has all of these,
  std::vector<Flag> without_flags;  // and none of these.
  SignalOrder order = SignalOrder::kPower;
  bool descending = true;
  int64_t offset = 0;
  std::optional<int64_t> limit;
};

// Visits any number of rows, from one view of the database.
void for_each_signal(sqlite::Database& db, const SignalQuery& query,
                     const std::function<void(const SignalRow&)>& visit);

std::vector<SignalRow> list_signals(sqlite::Database& db, const SignalQuery& query);

// The rows that pass the query's filters, whatever its offset and limit. It stops at `enough`.
int64_t count_signals(sqlite::Database& db, const SignalQuery& query, int64_t enough);

struct SignalDetection {
  UnitId unit_id{};
  SignalType type = SignalType::kSpike;
  double time_s = 0;  // Counted as the signal's is.
  double frequency_hz = 0;
  double drift_hz_per_s = 0;
  double power = 0;
  uint32_t fft_length = 0;
  double period_s = 0;
  double delay_s = 0;
  bool side_effect = false;  // A skirt of the signal, or what it made another search report.
};

struct Finder {
  AccountId account_id{};
  std::string account;  // Empty if the account is deleted or banned.
  HostId host_id{};
  std::string device_model;
  Time reported_at;
};

struct SignalDetail {
  SignalRow row;
  // From the units where it is strongest, 16 at most. Side effects come last, and else the
  // strongest first.
  std::vector<SignalDetection> detections;
  std::vector<Finder> finders;  // Of those units, the earliest first, and each account once.
};

// The id of a signal that has become part of another gives that one.
std::optional<SignalDetail> find_signal(sqlite::Database& db, SignalId id);

}  // namespace chirpgrid::server
