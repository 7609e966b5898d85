#include "workunits/signals/events/event.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "workunits/signals/events/finder.h"
#include "workunits/signals/flags/flagger.h"

namespace chirpgrid {
namespace {

using CadenceKey = std::pair<ProjectId, std::string>;

std::map<CadenceKey, std::vector<CadenceRecording>> cadences_in(ScanArchive& archive) {
  std::map<CadenceKey, std::vector<CadenceRecording>> cadences;
  for (const CadenceRecording& one : archive.recordings())
    cadences[{one.project, one.cadence}].push_back(one);
  return cadences;
}

// The flag compares only lists, and takes a neighbour that drifts through the same frequencies for
// the signal. Measuring the scan has shown better.
void drop_overruled_flag(Event& event) {
  if (std::ranges::count(event.scans, event.row.off_target_recording, &EventScan::recording_id) ==
      0)
    return;
  event.row.off_target_recording.reset();
  std::erase(event.row.flags, Flag::kOffTarget);
}

// Gives the events their rows, powers and labels.
void describe_events(Catalogue& catalogue, Flagger& flagger, const events::Cadence& cadence,
                     std::vector<Event>& found) {
  std::map<SignalId, Event*> owners;
  for (Event& event : found) {
    for (const SignalId id : event.signals()) owners[id] = &event;
  }
  if (owners.empty()) return;
  std::map<SignalId, SignalRow> labelled;  // By event.
  const auto take = [&](UnflaggedSignal& signal) {
    const auto owner = owners.find(signal.row.id);
    if (owner == owners.end()) return true;
    Event& event = *owner->second;
    event.power = std::max(event.power, signal.row.signal.power);
    if (signal.row.label != Label::kNone) {
      SignalRow& first = labelled.try_emplace(event.id(), signal.row).first->second;
      if (first.note.empty() && first.label == signal.row.label) first.note = signal.row.note;
    }
    if (signal.row.id != event.id()) return true;
    flagger.flag(signal);
    event.row = signal.row;
    drop_overruled_flag(event);
    return true;
  };
  for (const size_t scan : cadence.on_target) {
    for (const events::ScanPart& part : cadence.scans[scan].parts) {
      SignalQuery own;
      own.recording = part.id;
      catalogue.scan(own, take);
    }
  }
  for (const auto& [id, row] : labelled) {
    owners.at(id)->row.label = row.label;
    owners.at(id)->row.note = row.note;
  }
}

bool lies_within(const Bounds& bounds, double value) {
  return value >= bounds.least.value_or(value) && value <= bounds.most.value_or(value);
}

template <class Value>
bool is_any_of(const std::vector<Value>& wanted, Value value) {
  return wanted.empty() || std::ranges::count(wanted, value) > 0;
}

bool passes_filters(const Event& event, const SignalQuery& query) {
  const Signal& signal = event.row.signal;
  const auto has = [&](Flag flag) { return std::ranges::count(event.row.flags, flag) > 0; };
  return lies_within(query.frequency_hz, signal.frequency_hz) &&
         lies_within(query.drift_hz_per_s, signal.drift_hz_per_s) &&
         lies_within(query.drift_size_hz_per_s, std::abs(signal.drift_hz_per_s)) &&
         lies_within(query.time_s, signal.time_s) && lies_within(query.power, event.power) &&
         lies_within(query.noise_chance, signal.noise_chance) &&
         is_any_of(query.types, signal.type) && is_any_of(query.labels, event.row.label) &&
         std::ranges::all_of(query.with_flags, has) &&
         std::ranges::none_of(query.without_flags, has) &&
         (!query.recording ||
          std::ranges::count(event.scans, *query.recording, &EventScan::recording_id) > 0);
}

bool is_asked_for(const EventQuery& query, const std::vector<CadenceRecording>& cadence) {
  return query.cadence.value_or(cadence[0].cadence) == cadence[0].cadence &&
         (!query.projects || std::ranges::count(*query.projects, cadence[0].project) > 0) &&
         (!query.recording ||
          std::ranges::count(cadence, *query.recording, &CadenceRecording::id) > 0);
}

void put_in_order(const SignalQuery& query, std::vector<Event>& all) {
  const auto key = [&](const Event& event) {
    const Signal& signal = event.row.signal;
    // In the order of SignalOrder.
    const std::array values{event.power,   signal.frequency_hz, signal.drift_hz_per_s,
                            signal.time_s, signal.noise_chance, 0.0};
    return std::pair(values.at(static_cast<size_t>(query.order)), event.id());
  };
  std::ranges::sort(all, {}, key);
  if (query.descending) std::ranges::reverse(all);
  all.erase(all.begin(), all.begin() + std::min(query.offset, std::ssize(all)));
  all.resize(std::min(query.limit.value_or(INT64_MAX), std::ssize(all)));
}

}  // namespace

std::string_view sighting_name(Sighting sighting) {
  constexpr std::array kNames{"listed",     "faint",   "absent",   "unmeasured",
                              "unsearched", "blinded", "uncovered"};
  return kNames.at(static_cast<size_t>(sighting));
}

std::vector<Event> list_events(Catalogue& catalogue, ScanArchive& archive,
                               const EventQuery& query) {
  // This only spares work: the filters come again once the rows are known.
  const auto may_pass = [&](const events::LinkedTrack& track) {
    const events::Mark& first = track.points().begin()->second;
    return lies_within(query.frequency_hz, first.frequency_hz) &&
           lies_within(query.drift_size_hz_per_s, std::abs(first.drift_hz_per_s));
  };
  Flagger flagger(catalogue);
  std::vector<Event> all;
  for (auto& [key, recordings] : cadences_in(archive)) {
    if (!is_asked_for(query, recordings)) continue;
    const events::Cadence cadence = events::read_cadence(catalogue, std::move(recordings));
    std::vector<Event> found = events::find_events(cadence, archive, query.min_scans, may_pass);
    describe_events(catalogue, flagger, cadence, found);
    for (Event& event : found) {
      if (passes_filters(event, query)) all.push_back(std::move(event));
    }
  }
  put_in_order(query, all);
  return all;
}

std::optional<Event> event_of(Catalogue& catalogue, ScanArchive& archive, const SignalRow& signal) {
  if (!signal.recording_id) return std::nullopt;
  auto recordings = cadences_in(archive).extract(
      {signal.project_id, catalogue.recording(*signal.recording_id).cadence});
  if (!recordings) return std::nullopt;
  const events::Cadence cadence = events::read_cadence(catalogue, std::move(recordings.mapped()));
  std::vector<Event> found =
      events::find_events(cadence, archive, 1, [&](const events::LinkedTrack& track) {
        return std::ranges::any_of(track.signals, [&](const auto& scan) {
          return std::ranges::count(scan.second, signal.id) > 0;
        });
      });
  if (found.empty()) return std::nullopt;
  Flagger flagger(catalogue);
  describe_events(catalogue, flagger, cadence, found);
  return std::move(found.front());
}

}  // namespace chirpgrid
