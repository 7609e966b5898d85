#include "workunits/signals/flags/off_target.h"

#include <algorithm>
#include <cmath>

#include "workunits/signals/flags/flags.h"

namespace chirpgrid {
namespace {

constexpr double kCadenceS = 1800;  // Six scans of five minutes, on and off by turns.
// Each further scan is one more chance of a coincidence. A cadence has three.
constexpr int kMostScansCompared = 16;
constexpr double kRetuneHz = 5;  // Receivers' oscillators wander by this much between recordings.

// A time and an id, by which scans are put in order.
using ScanPlace = std::pair<double, int64_t>;

// The time is that of its middle, or 0 if it has no start.
ScanPlace place_of_scan(const OffTargetScan& scan) {
  return {scan.start ? scan.start->time_since_epoch().count() + scan.duration_s / 2 : 0,
          number(scan.id)};
}

// Visits the scans within `reach_s` of a place, the nearest first, until `visit` says to stop.
template <class Visit>
void walk_outwards(const std::vector<OffTargetScan>& scans, ScanPlace from, double reach_s,
                   const Visit& visit) {
  const auto distance = [&](const OffTargetScan& scan) {
    const ScanPlace place = place_of_scan(scan);
    return ScanPlace{std::abs(place.first - from.first), std::abs(place.second - from.second)};
  };
  auto later = std::ranges::lower_bound(scans, from, {}, place_of_scan);
  auto earlier = std::make_reverse_iterator(later);
  while (earlier != scans.rend() || later != scans.end()) {
    const bool take_later =
        earlier == scans.rend() || (later != scans.end() && distance(*later) <= distance(*earlier));
    const OffTargetScan& scan = take_later ? *later++ : *earlier++;
    if (distance(scan).first > reach_s || !visit(scan)) return;
  }
}

// Whether `other`, from another recording, is the same: in the same place, or on the same track.
// `later_s` is from the start of the signal's recording to that of the other's, if known.
bool reappears_as(const Signal& signal, const Signal& other, std::optional<double> later_s) {
  if ((signal.type == v1::Detection::AUTOCORRELATION) !=
          (other.type == v1::Detection::AUTOCORRELATION) ||
      std::abs(signal.delay_s - other.delay_s) > 0.01 * signal.delay_s) {
    return false;
  }
  const double drift_slack =
      4 * std::hypot(signal.drift_error_hz_per_s, other.drift_error_hz_per_s) +
      0.1 * std::abs(signal.drift_hz_per_s) + 5 * kSteadyHzPerS;
  if (std::abs(signal.drift_hz_per_s - other.drift_hz_per_s) > drift_slack) return false;
  if (signal.low_hz - kRetuneHz <= other.high_hz && other.low_hz <= signal.high_hz + kRetuneHz) {
    return true;
  }
  if (!later_s) return false;
  const double elapsed_s = *later_s + other.time_s - signal.time_s;
  if (std::abs(elapsed_s) > kCadenceS || may_be_steady(signal)) return false;
  const double moved_hz = (signal.drift_hz_per_s + other.drift_hz_per_s) / 2 * elapsed_s;
  return std::abs(other.frequency_hz - signal.frequency_hz - moved_hz) <=
         kRetuneHz + signal.resolution_hz + 0.05 * std::abs(moved_hz);
}

std::optional<double> start_after_s(const OffTargetScan& scan, const SignalRow& row) {
  if (!scan.start || !row.start) return std::nullopt;
  return (*scan.start - *row.start).count();
}

// The signal's box, and where its drift may have taken it while the scan ran.
RecordedBand band_to_compare(const OffTargetScan& scan, const SignalRow& row) {
  const Signal& signal = row.signal;
  RecordedBand band{signal.low_hz - kRetuneHz, signal.high_hz + kRetuneHz};
  const std::optional<double> later_s = start_after_s(scan, row);
  if (!later_s || may_be_steady(signal)) return band;
  for (const double time_s : {*later_s, *later_s + scan.duration_s}) {
    const double elapsed_s = std::clamp(time_s - signal.time_s, -kCadenceS, kCadenceS);
    const double moved_hz = signal.drift_hz_per_s * elapsed_s;
    const double slack_hz = kRetuneHz + signal.resolution_hz + 0.5 * std::abs(moved_hz);
    band.low_hz = std::min(band.low_hz, signal.frequency_hz + moved_hz - slack_hz);
    band.high_hz = std::max(band.high_hz, signal.frequency_hz + moved_hz + slack_hz);
  }
  return band;
}

}  // namespace

OffTargetScans::OffTargetScans(Catalogue& catalogue, ProjectId project, SignalIndex& index)
    : catalogue_(catalogue), index_(index) {
  for (const OffTargetScan& scan : catalogue.off_target_scans(project)) {
    for (Group* group : {&all_, &by_cadence_[catalogue.recording(scan.id).cadence]})
      (scan.start ? group->dated : group->undated).push_back(scan);
    longest_s_ = std::max(longest_s_, scan.duration_s);
  }
  std::ranges::sort(all_.dated, {}, place_of_scan);
  for (auto& [cadence, group] : by_cadence_) std::ranges::sort(group.dated, {}, place_of_scan);
}

RecordedBand OffTargetScans::shared_band(const OffTargetScan& scan, const SignalRow& row) {
  auto known = bands_.find(scan.id);
  if (known == bands_.end()) {
    known = bands_.emplace(scan.id, catalogue_.band_of_recording(scan.id)).first;
  }
  const RecordedBand wanted = band_to_compare(scan, row);
  return {std::max(wanted.low_hz, known->second.low_hz),
          std::min(wanted.high_hz, known->second.high_hz)};
}

std::optional<RecordingId> OffTargetScans::showing(const SignalRow& row, double duration_s) {
  if (row.cadence.empty()) return showing(all_, row, duration_s);
  const std::optional<RecordingId> own = showing(by_cadence_[row.cadence], row, duration_s);
  return own ? own : showing(by_cadence_[""], row, duration_s);
}

std::optional<RecordingId> OffTargetScans::showing(const Group& group, const SignalRow& row,
                                                   double duration_s) {
  std::optional<RecordingId> found;
  int compared = 0;
  const auto compare = [&](const OffTargetScan& scan) {
    const std::optional<double> later_s = start_after_s(scan, row);
    const bool is_far =
        later_s && std::max(*later_s - duration_s, -*later_s - scan.duration_s) > kCadenceS;
    if (is_far || scan.frequency_is_offset != row.frequency_is_offset) return true;
    const RecordedBand band = shared_band(scan, row);
    if (band.low_hz > band.high_hz) return true;
    const bool is_absent =
        index_.scan(scan.id, band.low_hz, band.high_hz, [&](const NumberedSignal& other) {
          return !reappears_as(row.signal, other.signal, later_s);
        });
    if (!is_absent) found = scan.id;
    return is_absent && ++compared < kMostScansCompared;
  };
  const int64_t id = row.recording_id ? number(*row.recording_id) : 0;
  if (row.start) {
    // The nearest scans differ along a recording only if it is long.
    const double into_s = duration_s > kCadenceS ? row.signal.time_s : duration_s / 2;
    walk_outwards(group.dated, {row.start->time_since_epoch().count() + into_s, id},
                  kCadenceS + duration_s + longest_s_, compare);
  } else {
    walk_outwards(group.undated, {0, id}, 0, compare);
  }
  return found;
}

}  // namespace chirpgrid
