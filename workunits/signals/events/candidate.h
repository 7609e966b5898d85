// One track's case, as the scans are heard.
//
// An on-target scan has it if the search listed it there, or if the samples give good odds. An
// off-target scan's list vetoes it with a signal on the track. Otherwise the scans' samples
// are heard together, as veto.h says.
//
// Interference that wanders is off the track in the off-target scans, but so is any unrelated
// carrier. The on-target scans tell them apart: there an unrelated carrier shows beside the track,
// and interference that wanders is the track. Since a stray may still be chance, it takes two scans
// with one to veto a track, and all of them if the strays are far from it.

#pragma once

#include <functional>
#include <map>
#include <optional>

#include "workunits/signals/events/veto.h"

namespace chirpgrid::events {

class Candidate {
 public:
  Candidate(const Cadence& cadence, LinkedTrack track);

  [[nodiscard]] const LinkedTrack& track() const { return track_; }
  // The scan's recording in which it is measured.
  [[nodiscard]] const ScanPart& part_in(size_t scan) const;
  // It takes no samples.
  [[nodiscard]] bool is_listed_off_target() const;

  // The steps, in order. `obstacle` is why the scan's search cannot have seen the track.
  void hold_on_target(size_t scan, Strip strip, std::optional<Sighting> obstacle);
  void judge_on_target(int least_seen);  // It stops once the track cannot be seen in so many.
  void judge_off_target(size_t scan, const Strip& strip, std::optional<Sighting> obstacle);
  [[nodiscard]] bool is_vetoed() const;
  [[nodiscard]] std::optional<double> off_target_odds() const;  // Unless no scan was measured.

  [[nodiscard]] int count(bool off_target, Sighting sighting) const;
  [[nodiscard]] int seen_scans() const {
    return count(false, Sighting::kListed) + count(false, Sighting::kFaint);
  }
  [[nodiscard]] std::vector<EventScan> scans() const;

 private:
  struct Finding {
    Sighting sighting = Sighting::kAbsent;
    std::optional<double> sigmas{};
    double odds_of_near_stray = 0;  // These two are of listed ones, and 0 if there are none.
    double odds_of_any_stray = 0;
  };

  // Gives the odds on the track.
  double judge_unlisted(size_t scan, const Strip& strip);
  [[nodiscard]] std::vector<Mark> marks_to_mask(size_t scan) const;
  [[nodiscard]] std::vector<size_t> sightings_round(size_t scan, size_t reach) const;
  [[nodiscard]] bool is_own(size_t scan, const Mark& mark) const;
  [[nodiscard]] bool is_like_own(const Mark& mark) const;
  [[nodiscard]] bool lies_on_track(size_t scan, const Mark& mark) const;
  [[nodiscard]] double odds_of_listed_stray(size_t scan, bool is_far) const;
  [[nodiscard]] bool may_be_another(size_t scan, const Mark& stray) const;
  [[nodiscard]] bool wanders_near() const;
  [[nodiscard]] bool wanders_far() const;
  [[nodiscard]] bool swings() const;
  [[nodiscard]] bool is_unrelated(size_t scan, const Mark& stray) const;
  [[nodiscard]] bool is_listed_beside(size_t scan, const Mark& stray, size_t on_target) const;
  [[nodiscard]] double odds_beside(size_t scan,
                                   const std::function<Prediction(size_t)>& line_in) const;
  [[nodiscard]] bool is_faint_beside(size_t scan, const Mark& stray) const;
  [[nodiscard]] bool keeps_own_line(size_t scan, const Mark& stray) const;

  const Cadence* cadence_;
  LinkedTrack track_;
  Mark first_;  // Its first listed point.
  std::map<size_t, Strip> on_target_strips_;
  std::map<size_t, Finding> findings_;  // By scan.
  std::vector<ScanEvidence> measured_;  // The off-target scans that have samples.
};

}  // namespace chirpgrid::events
