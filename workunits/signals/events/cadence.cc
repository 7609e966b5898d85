#include "workunits/signals/events/cadence.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "workunits/signals/events/inference.h"

namespace chirpgrid::events {
namespace {

constexpr double kHeaderTimeErrorS = 0.3;  // Many headers give only whole seconds.

void add_marks(Catalogue& catalogue, size_t part, Scan& scan) {
  const double start_s = scan.parts[part].start_s;
  for (const auto& [id, signal] :
       catalogue.signals_meeting(scan.parts[part].id, -INFINITY, INFINITY)) {
    if (signal.type == v1::Detection::AUTOCORRELATION) continue;  // It has no frequency.
    scan.marks.push_back({.id = id,
                          .part = part,
                          .time_s = start_s + signal.time_s,
                          .frequency_hz = signal.frequency_hz,
                          .drift_hz_per_s = signal.drift_hz_per_s,
                          .frequency_error_hz = signal.frequency_error_hz,
                          .drift_error_hz_per_s = signal.drift_error_hz_per_s,
                          .seen = {start_s + signal.first_s, start_s + signal.last_s},
                          .power = signal.power,
                          .cn0_hz = signal.cn0_hz,
                          .is_dc = signal.dc});
  }
}

// On and off target by turns, and each kind in the order that it has.
void put_in_turns(std::vector<CadenceRecording>& recordings) {
  std::map<RecordingId, int> turns;
  int on_target = 0;
  int off_target = 0;
  for (const CadenceRecording& one : recordings)
    turns[one.id] = one.off_target ? 2 * off_target++ + 1 : 2 * on_target++;
  std::ranges::sort(recordings, {}, [&](const CadenceRecording& one) { return turns.at(one.id); });
}

// The scan that the recording is another file of, or else a new one.
Scan& scan_for(const ScanPart& part, bool is_dated, std::vector<Scan>& scans) {
  for (auto scan = scans.rbegin();
       is_dated && scan != scans.rend() && start_together(scan->parts[0], part); ++scan) {
    if (scan->off_target == part.off_target) return *scan;
  }
  return scans.emplace_back(Scan{{part.start_s, part.start_s}, part.off_target, {}, {}});
}

}  // namespace

std::span<const Mark> Scan::marks_within(RecordedBand band) const {
  return {std::ranges::lower_bound(marks, band.low_hz, {}, &Mark::frequency_hz),
          std::ranges::upper_bound(marks, band.high_hz, {}, &Mark::frequency_hz)};
}

size_t Scan::part_for(double frequency_hz) const {
  const auto unfitness = [&](const ScanPart& part) {
    return std::pair(
        std::max({part.band.low_hz - frequency_hz, frequency_hz - part.band.high_hz, 0.0}),
        std::abs(part.channel_step_hz.value_or(0)));
  };
  return std::ranges::min_element(parts, {}, unfitness) - parts.begin();
}

Cadence read_cadence(Catalogue& catalogue, std::vector<CadenceRecording> recordings) {
  const bool is_dated =
      std::ranges::all_of(recordings, [](const auto& one) { return one.start.has_value(); });
  std::ranges::sort(recordings, {}, &CadenceRecording::id);
  if (is_dated) {
    std::ranges::stable_sort(recordings, {}, &CadenceRecording::start);
  } else {
    put_in_turns(recordings);
  }
  Cadence cadence{{}, {}, is_dated ? kHeaderTimeErrorS : recordings[0].duration_s, 0};
  for (const CadenceRecording& recording : recordings) {
    const double start_s =
        is_dated ? (recording.start.value() - recordings[0].start.value()).count() : cadence.span_s;
    const ScanPart part{recording, start_s, catalogue.band_of_recording(recording.id)};
    Scan& scan = scan_for(part, is_dated, cadence.scans);
    scan.parts.push_back(part);
    scan.span.last_s = std::max(scan.span.last_s, start_s + recording.duration_s);
    cadence.span_s = std::max(cadence.span_s, scan.span.last_s);
    add_marks(catalogue, scan.parts.size() - 1, scan);
  }
  for (size_t i = 0; i < cadence.scans.size(); ++i) {
    std::ranges::sort(cadence.scans[i].marks, {},
                      [](const Mark& mark) { return std::pair(mark.frequency_hz, mark.time_s); });
    if (!cadence.scans[i].off_target) cadence.on_target.push_back(i);
  }
  return cadence;
}

}  // namespace chirpgrid::events
