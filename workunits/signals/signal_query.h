// A question about the signals, and the rows that answer it, as plain values.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workunits/signals/ids.h"
#include "workunits/signals/signal.h"

namespace chirpgrid {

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
  SignalOrder order = SignalOrder::kPower;
  bool descending = true;
  int64_t offset = 0;
  std::optional<int64_t> limit;

  [[nodiscard]] bool filters_by_flags() const {
    return !with_flags.empty() || !without_flags.empty();
  }
};

}  // namespace chirpgrid
