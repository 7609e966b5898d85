#include "workunits/signals/events/finder.h"

#include <algorithm>
#include <map>

#include "common/parallel.h"
#include "workunits/signals/events/candidate.h"
#include "workunits/signals/events/strips.h"

namespace chirpgrid::events {
namespace {

constexpr size_t kLeastTracksAThread = 8;
constexpr double kMostValuesHeld = 64e6;  // Tracks past these 256 MB wait for another reading.
// A new label or a removal may take a veto back, so a few vetoed tracks are kept too.
constexpr double kMostValuesKeptOfVetoed = 4e6;

class EventFinder {
 public:
  EventFinder(const Cadence& cadence, ScanArchive& archive, std::optional<int> min_scans)
      : cadence_(cadence),
        archive_(archive),
        must_be_cleared_(!min_scans && cadence.on_target.size() < cadence.scans.size()),
        least_seen_(min_scans.value_or(static_cast<int>(cadence.on_target.size()))) {}

  void consider(LinkedTrack track) {
    const auto followed = std::ranges::lower_bound(cadence_.on_target, track.end_scan) -
                          std::ranges::lower_bound(cadence_.on_target, track.first_scan);
    if (followed < least_seen_) return;
    Candidate candidate(cadence_, std::move(track));
    // A lone signal's track is too vague for that, until it has been measured.
    if (candidate.track().points().size() > 1 && candidate.is_listed_off_target()) return;
    for (size_t scan = candidate.track().first_scan; scan < candidate.track().end_scan; ++scan)
      values_held_ += strip_values(candidate.part_in(scan), candidate.track().in(scan));
    batch_.push_back(std::move(candidate));
    if (values_held_ > kMostValuesHeld) judge_batch();
  }

  std::vector<Event> finish() {
    judge_batch();
    return std::move(events_);
  }

 private:
  using Hearing = std::function<void(Candidate&, size_t scan, Strip, std::optional<Sighting>)>;

  // Gives each candidate its strips of the scans on, or off, target.
  void hear_scans(bool off_target, const Hearing& hear) {
    std::map<std::pair<size_t, const ScanPart*>, std::vector<Candidate*>> by_recording;
    for (Candidate& candidate : batch_) {
      for (size_t scan = candidate.track().first_scan; scan < candidate.track().end_scan; ++scan) {
        if (cadence_.scans[scan].off_target == off_target)
          by_recording[{scan, &candidate.part_in(scan)}].push_back(&candidate);
      }
    }
    for (const auto& entry : by_recording) {
      const size_t scan = entry.first.first;
      const std::vector<Candidate*>& candidates = entry.second;
      std::vector<Prediction> tracks;
      for (const Candidate* candidate : candidates) tracks.push_back(candidate->track().in(scan));
      const RecordingUnits units(archive_, *entry.first.second);
      std::vector<Strip> strips = units.cut_strips(tracks);
      in_parallel(candidates.size(), kLeastTracksAThread, [&](size_t first, size_t end) {
        for (size_t i = first; i < end; ++i)
          hear(*candidates[i], scan, std::move(strips[i]), units.obstacle_to(tracks[i]));
      });
    }
  }

  void judge_batch() {
    hear_scans(false, &Candidate::hold_on_target);
    in_parallel(batch_.size(), kLeastTracksAThread, [&](size_t first, size_t end) {
      for (size_t i = first; i < end; ++i) batch_[i].judge_on_target(least_seen_);
    });
    std::erase_if(batch_, [&](const Candidate& candidate) {
      return candidate.seen_scans() < least_seen_ || candidate.is_listed_off_target();
    });
    hear_scans(true, &Candidate::judge_off_target);
    for (const Candidate& candidate : batch_) {
      const int clear = candidate.count(true, Sighting::kAbsent);
      const bool is_cleared = clear + candidate.count(true, Sighting::kUnmeasured) > 0;
      if ((is_cleared || !must_be_cleared_) && !candidate.is_vetoed()) add_event(candidate, clear);
    }
    batch_.clear();
    values_held_ = 0;
  }

  void add_event(const Candidate& candidate, int clear_scans) {
    Event& event = events_.emplace_back();
    const auto& [scan, signals] = *candidate.track().signals.begin();
    event.row.id = signals.front();
    event.row.recording_id = candidate.part_in(scan).id;
    event.scans = candidate.scans();
    event.on_target_scans = static_cast<int>(cadence_.on_target.size());
    event.off_target_scans = static_cast<int>(cadence_.scans.size()) - event.on_target_scans;
    event.seen_scans = candidate.seen_scans();
    event.clear_scans = clear_scans;
    event.off_target_odds = candidate.off_target_odds();
    for (const EventScan& one : event.scans) {
      if (one.recording.off_target)
        event.off_target_sigmas = std::max(event.off_target_sigmas, one.sigmas);
    }
  }

  const Cadence& cadence_;
  ScanArchive& archive_;
  bool must_be_cleared_;
  int least_seen_;
  std::vector<Candidate> batch_;
  double values_held_ = 0;
  std::vector<Event> events_;
};

// Those that may be events come first, and of them the longest.
std::vector<Prediction> tracks_to_keep(const Cadence& cadence, size_t scan, const ScanPart& part) {
  std::multimap<std::pair<bool, int64_t>, Prediction> ranked;
  for (LinkedTrack& track : link_tracks(cadence)) {
    if (scan < track.first_scan || scan >= track.end_scan) continue;
    const Candidate candidate(cadence, std::move(track));
    if (candidate.part_in(scan).id != part.id) continue;
    const int64_t points = std::ssize(candidate.track().points());
    ranked.emplace(std::pair(points > 1 && candidate.is_listed_off_target(), -points),
                   candidate.track().in(scan));
  }
  std::vector<Prediction> tracks;
  double values = 0;
  for (const auto& [rank, track] : ranked) {
    if (values > (rank.first ? kMostValuesKeptOfVetoed : kMostValuesHeld)) break;
    values += strip_values(part, track);
    tracks.push_back(track);
  }
  return tracks;
}

}  // namespace

std::vector<Event> find_events(const Cadence& cadence, ScanArchive& archive,
                               std::optional<int> min_scans,
                               const std::function<bool(const LinkedTrack&)>& is_wanted) {
  std::vector<LinkedTrack> tracks = link_tracks(cadence);
  // Tracks that share units then share a batch.
  std::ranges::stable_sort(tracks, {}, [](const LinkedTrack& track) {
    return std::pair(track.first_scan, track.points().begin()->second.frequency_hz);
  });
  EventFinder finder(cadence, archive, min_scans);
  for (LinkedTrack& track : tracks) {
    if (is_wanted(track)) finder.consider(std::move(track));
  }
  return finder.finish();
}

std::vector<UnitRow> rows_round_tracks(const Cadence& cadence, ScanArchive& archive,
                                       RecordingId recording) {
  std::vector<UnitRow> rows;
  for (size_t scan = 0; scan < cadence.scans.size(); ++scan) {
    for (const ScanPart& part : cadence.scans[scan].parts) {
      if (part.id != recording) continue;
      for (Strip& strip :
           RecordingUnits(archive, part).cut_strips(tracks_to_keep(cadence, scan, part))) {
        for (UnitRow& row : strip) row.start_s -= part.start_s;
        std::ranges::move(strip, std::back_inserter(rows));
      }
    }
  }
  return rows;
}

}  // namespace chirpgrid::events
