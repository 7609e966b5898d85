// An event is a signal that follows one track through the on-target scans of a cadence, and is
// absent from the off-target ones. docs/cadences.md has the rules.
//
// Events are not stored. They follow from the signals, the scans' labels and the scans' samples, so
// they are never out of date.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "workunits/signals/catalogue.h"
#include "workunits/signals/searched_unit.h"

namespace chirpgrid {

class ScanArchive;

// What one scan shows of a track.
enum class Sighting : uint8_t {
  kListed,  // The search found a signal on it.
  kFaint,   // Its samples have one there, under the search's threshold.
  kAbsent,  // Neither.
  // The rest do not show that it is absent.
  kUnmeasured,  // The search found nothing, and the samples are gone.
  kUnsearched,
  kBlinded,
  kUncovered,  // The track lies outside the band that was searched.
};

// "listed", "faint", "absent", "unmeasured", "unsearched", "blinded" or "uncovered".
std::string_view sighting_name(Sighting sighting);

// A track within one scan. Times count from the scan's start.
struct ScanTrack {
  double time_s = 0;
  double frequency_hz = 0;  // These two are at time_s.
  double drift_hz_per_s = 0;
  double curvature_hz_per_s2 = 0;
  double frequency_error_hz = 0;  // These two are one standard deviation.
  double drift_error_hz_per_s = 0;

  [[nodiscard]] double drift_at(double when_s) const {
    return drift_hz_per_s + curvature_hz_per_s2 * (when_s - time_s);
  }
  [[nodiscard]] double frequency_at(double when_s) const {
    return frequency_hz + (drift_hz_per_s + drift_at(when_s)) / 2 * (when_s - time_s);
  }
};

struct EventScan {
  RecordingId recording_id{};
  RecordingFacts recording;  // With its name, source, start, duration and off_target.
  Sighting sighting = Sighting::kAbsent;
  std::vector<SignalId> signals;  // Those on the track, the strongest first.
  ScanTrack track;                // At the scan's middle.
  std::optional<double> sigmas;   // The best sum along the track, if its samples were measured.
};

struct Event {
  // Its signal in the earliest on-target scan that has one. That gives the event its id, cadence,
  // frequency, drift and time. The label and note are the first that any of its signals has.
  SignalRow row;
  double power = 0;              // The highest of its signals'.
  std::vector<EventScan> scans;  // In order of time. Of a long cadence, those near its signals.
  int on_target_scans = 0;       // These two are of the whole cadence.
  int off_target_scans = 0;
  int seen_scans = 0;   // On target, and listed or faint.
  int clear_scans = 0;  // Off target, and absent.
  // The best evidence against it, if any off-target scan was measured: the highest sum along the
  // track, and the odds of interference on it or near it, from all those scans together.
  std::optional<double> off_target_sigmas;
  std::optional<double> off_target_odds;

  [[nodiscard]] SignalId id() const { return row.id; }
  [[nodiscard]] std::vector<SignalId> signals() const {
    std::vector<SignalId> all;
    for (const EventScan& scan : scans)
      all.insert(all.end(), scan.signals.begin(), scan.signals.end());
    return all;
  }
};

// Its filters apply to Event::row, but for two: the power is the event's, and the recording may be
// any of its scans.
struct EventQuery : SignalQuery {
  std::optional<std::string> cadence;
  // Seen in so many on-target scans. Without it, in all, and some off-target scan must have a say.
  std::optional<int> min_scans;
};

std::vector<Event> list_events(Catalogue& catalogue, ScanArchive& archive, const EventQuery& query);

// The event that has this signal, in however few scans it is seen.
std::optional<Event> event_of(Catalogue& catalogue, ScanArchive& archive, const SignalRow& signal);

// One panel of a stacked waterfall. `plots.waterfall` has its axes and the predicted track, and all
// of an event's panels have the same frequencies and colours. Without samples, it has only
// `plots.why_missing`.
struct EventPanel : SignalPictures {
  size_t scan = 0;  // An index into Event::scans.
};
inline constexpr size_t kMostPanels = 12;

// For each event, the panels of its scans in order. Each scan is read once for all the events.
std::vector<std::vector<EventPanel>> draw_events(ScanArchive& archive,
                                                 std::span<const Event> events);

}  // namespace chirpgrid
