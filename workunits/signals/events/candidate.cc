#include "workunits/signals/events/candidate.h"

#include <algorithm>
#include <cmath>

#include "workunits/signals/events/strips.h"
#include "workunits/signals/flags/flags.h"

namespace chirpgrid::events {
namespace {

constexpr double kSeenOdds = 20;
// A search may list thousands of lone signals, and noise must not make events of them. So a track
// with only one needs these odds for each signal in an on-target scan.
constexpr double kLoneSignalOdds = 100;
constexpr double kListedStrayOdds = 200;    // That veto a track.
constexpr double kUsualOffTargetScans = 3;  // More give noise more chances, and need higher odds.
// Two scans with a stray pass kListedStrayOdds, even with a clear one between them. One does not.
constexpr double kMostOddsOfAStray = 50;
// A stray might as well have been nearer or further, in about so many ranges of distance.
constexpr double kStrayDistances = 3;
constexpr double kUsualDriftHzPerS = 0.1;  // Of one-offs.
constexpr double kBesideOdds = 4;
constexpr double kChanceOfFading = 0.2;  // Of an unrelated carrier, in any one scan.
constexpr int kMostStraysMasked = 3;
// A receiver that is tuned anew may be off by this much.
constexpr double kRetunedHz = 10;
// A crystal without an oven may move by most of 1 ppm, and so by this much in the L band.
constexpr double kFarWanderHz = 1000;
// Among the scans so near, these are the next on-target ones, and the next two off target.
constexpr size_t kOnTargetReach = 2;
constexpr size_t kFaintCarrierReach = 5;  // A whole ABACAD cadence.
constexpr size_t kOffTargetReach = 4;

std::vector<size_t> off_target_scans_round(const Cadence& cadence, size_t scan) {
  std::vector<size_t> found;
  for (size_t other = scan - std::min(scan, kOffTargetReach);
       other <= scan + kOffTargetReach && other < cadence.scans.size(); ++other) {
    if (other != scan && cadence.scans[other].off_target) found.push_back(other);
  }
  return found;
}

// By how much two signals miss each other on a smooth track.
double miss_hz(const Mark& a, const Mark& b) {
  const double apart_s = b.time_s - a.time_s;
  return std::abs(b.frequency_hz - a.frequency_hz -
                  (a.drift_hz_per_s + b.drift_hz_per_s) / 2 * apart_s) +
         std::abs((a.drift_hz_per_s - b.drift_hz_per_s) * apart_s) / 4;
}

// Whether scan `other` lists a signal on the straight line of one in `scan`.
bool recurs_in(const Cadence& cadence, size_t other, size_t scan, const Mark& stray) {
  const Track line(cadence, scan, stray);
  return std::ranges::any_of(line.marks_near(other), [&](const Mark& mark) {
    const double error = std::hypot(stray.drift_error_hz_per_s, mark.drift_error_hz_per_s);
    return std::abs(mark.drift_hz_per_s - stray.drift_hz_per_s) < 3 * error + kSteadyHzPerS / 2 &&
           line.misfit(other, mark) < kMostMisfit / 2;
  });
}

Mark mark_on(const Prediction& track) {
  return {.time_s = track.time_s,
          .frequency_hz = track.frequency_hz,
          .drift_hz_per_s = track.drift_hz_per_s};
}

}  // namespace

Candidate::Candidate(const Cadence& cadence, LinkedTrack track)
    : cadence_(&cadence), track_(std::move(track)), first_(track_.points().begin()->second) {}

const ScanPart& Candidate::part_in(size_t scan) const {
  const Scan& own = cadence_->scans[scan];
  if (own.parts.size() == 1) return own.parts[0];
  return own.parts[track_.signals.contains(scan) ? track_.points().at(scan).part
                                                 : own.part_for(track_.in(scan).frequency_hz)];
}

// The on-target scans within reach that have the track, or else the nearest one that does. In any
// other, a signal near the track is not beside it, and may be the same one that has wandered.
std::vector<size_t> Candidate::sightings_round(size_t scan, size_t reach) const {
  const std::map<size_t, Mark>& points = track_.points();
  const auto first = points.lower_bound(scan - std::min(scan, reach));
  const auto end = points.upper_bound(scan + reach);
  std::vector<size_t> found;
  for (auto point = first; point != end; ++point) found.push_back(point->first);
  if (!found.empty()) return found;
  const bool is_before =
      end == points.end() ||
      (first != points.begin() && scan - std::prev(first)->first < end->first - scan);
  return {is_before ? std::prev(first)->first : end->first};
}

bool Candidate::is_own(size_t scan, const Mark& mark) const {
  const auto signals = track_.signals.find(scan);
  return signals != track_.signals.end() && std::ranges::count(signals->second, mark.id) > 0;
}

// A burst that happens to lie on a lasting track says nothing of it.
bool Candidate::is_like_own(const Mark& mark) const {
  return !mark.is_dc && 4 * mark.seen.length_s() >= first_.seen.length_s();
}

bool Candidate::lies_on_track(size_t scan, const Mark& mark) const {
  const bool is_as_sharp = mark.frequency_error_hz < 10 * first_.frequency_error_hz + kRetunedHz &&
                           mark.drift_error_hz_per_s < 10 * first_.drift_error_hz_per_s + 0.1;
  if (mark.is_dc || !is_as_sharp) return false;
  const double misfit = track_.misfit(scan, mark);
  if (misfit < kMostMisfit / 4) return true;
  const Prediction expected = track_.at(scan, mark.time_s);
  const double apart_hz = std::abs(mark.frequency_hz - expected.frequency_hz) +
                          std::abs(mark.drift_hz_per_s - expected.drift_hz_per_s) *
                              cadence_->scans[scan].span.length_s() * 2;
  return (misfit < kMostMisfit || apart_hz < kRetunedHz) && !is_unrelated(scan, mark);
}

bool Candidate::is_listed_off_target() const {
  for (size_t scan = track_.first_scan; scan < track_.end_scan; ++scan) {
    if (!cadence_->scans[scan].off_target) continue;
    if (std::ranges::any_of(track_.marks_near(scan, kRetunedHz),
                            [&](const Mark& mark) { return lies_on_track(scan, mark); })) {
      return true;
    }
  }
  return false;
}

// They are 1 over the number of one-offs that would come as near by chance, or 0 without a stray.
double Candidate::odds_of_listed_stray(size_t scan, bool is_far) const {
  const double length_s = cadence_->scans[scan].span.length_s();
  // A fast track's drift is taken to wander by a share of itself.
  const double near_hz = kWanderHz + std::abs(first_.drift_hz_per_s) * length_s / 4;
  const double reach_hz = is_far ? std::max(near_hz, kFarWanderHz) : near_hz;
  double odds = 0;
  for (const Mark& mark : track_.marks_near(scan, reach_hz)) {
    const Prediction expected = track_.at(scan, mark.time_s);
    const double apart_hz = std::abs(mark.frequency_hz - expected.frequency_hz);
    const double apart_hz_per_s = std::abs(mark.drift_hz_per_s - expected.drift_hz_per_s);
    if (!is_like_own(mark) || apart_hz > reach_hz || apart_hz_per_s * length_s > 2 * near_hz ||
        (is_far && may_be_another(scan, mark)) || is_unrelated(scan, mark)) {
      continue;
    }
    const double share_of_drifts = std::clamp(
        apart_hz_per_s / (std::abs(expected.drift_hz_per_s) + kUsualDriftHzPerS), 0.1, 1.0);
    odds = std::max(odds, 1 / (kStrayDistances * 2 * std::max(apart_hz, kRetunedHz) *
                               share_of_drifts * track_.one_offs_a_hz));
  }
  return odds;
}

// Far from the track, any other account of a stray will do: a line of its own through the
// off-target scans, whatever its drift, or an on-target signal that is nearer to it.
bool Candidate::may_be_another(size_t scan, const Mark& stray) const {
  const double offset_hz = stray.frequency_hz - track_.at(scan, stray.time_s).frequency_hz;
  const auto has_nearer = [&](size_t on_target) {
    const Prediction line = track_.in(on_target);
    return std::ranges::any_of(
        track_.marks_near(on_target, 2 * std::abs(offset_hz)), [&](const Mark& other) {
          const double other_hz = other.frequency_hz - line.frequency_at(other.time_s);
          return is_like_own(other) && !is_own(on_target, other) &&
                 std::abs(other_hz - offset_hz) < std::abs(offset_hz);
        });
  };
  return std::ranges::any_of(sightings_round(scan, kOnTargetReach), has_nearer) ||
         std::ranges::all_of(off_target_scans_round(*cadence_, scan), [&](size_t other) {
           return recurs_in(*cadence_, other, scan, stray);
         });
}

// Whether the on-target scan lists another signal that suits the stray better than the track does,
// and that has no far better match of its own in the stray's scan.
bool Candidate::is_listed_beside(size_t scan, const Mark& stray, size_t on_target) const {
  const Prediction line = track_.in(on_target);
  const Mark own = mark_on(line);
  // A neighbour that wanders keeps its distance from the track better than its own drift.
  const auto moved_hz = [&](const Mark& a, const Mark& b) {
    return std::abs(a.frequency_hz - line.frequency_at(a.time_s) - b.frequency_hz +
                    line.frequency_at(b.time_s));
  };
  const auto suits_by = [&](const Mark& other, const auto& distance_hz) {
    const double hz = distance_hz(stray, other);
    return 2 * hz < distance_hz(stray, own) &&
           std::ranges::none_of(track_.marks_near(scan, 2 * kWanderHz), [&](const Mark& rival) {
             return moved_hz(rival, stray) > kRetunedHz && 4 * distance_hz(rival, other) < hz;
           });
  };
  const double reach_hz =
      2 * (miss_hz(stray, own) + moved_hz(stray, own)) +
      std::abs(stray.drift_hz_per_s) * cadence_->scans[on_target].span.length_s();
  return std::ranges::any_of(track_.marks_near(on_target, reach_hz), [&](const Mark& other) {
    if (other.is_dc || 4 * other.seen.length_s() < stray.seen.length_s() ||
        is_own(on_target, other))
      return false;
    const bool is_in_line = Track(*cadence_, on_target, other).misfit(scan, stray) < kMostMisfit;
    return (is_in_line && suits_by(other, miss_hz)) || suits_by(other, moved_hz);
  });
}

// The odds that the on-target scans' samples have something else on a line through a stray.
double Candidate::odds_beside(size_t scan, const std::function<Prediction(size_t)>& line_in) const {
  double odds = 1;
  for (const size_t on_target : sightings_round(scan, kFaintCarrierReach)) {
    const auto strip = on_target_strips_.find(on_target);
    if (strip == on_target_strips_.end() || strip->second.empty()) continue;
    std::vector<Mark> others = marks_to_mask(on_target);
    others.push_back(track_.points().at(on_target));
    odds *= std::lerp(weigh_track(strip->second, line_in(on_target), others).odds, 1.0,
                      kChanceOfFading);
  }
  return odds;
}

// A carrier from the same place as the track keeps its distance from it. Any other keeps to its own
// line, which a faint stray tells only roughly.
bool Candidate::is_faint_beside(size_t scan, const Mark& stray) const {
  const double offset_hz = stray.frequency_hz - track_.at(scan, stray.time_s).frequency_hz;
  const auto parallel = [&](size_t on_target) {
    Prediction line = track_.in(on_target);
    line.frequency_hz += offset_hz;
    line.frequency_error_hz = std::hypot(line.frequency_error_hz, stray.frequency_error_hz);
    return line;
  };
  const auto own = [&](size_t on_target) { return Track(*cadence_, scan, stray).in(on_target); };
  // A stray that was strong enough to be listed would show more clearly. A faint one has no power.
  const double needed = kBesideOdds + stray.power * stray.power / 2;
  return odds_beside(scan, parallel) > needed || odds_beside(scan, own) > needed;
}

// Whether another off-target scan has it on a straight line that clearly is not the track's.
bool Candidate::keeps_own_line(size_t scan, const Mark& stray) const {
  const double own_drift = track_.at(scan, stray.time_s).drift_hz_per_s;
  const double least_difference =
      kSteadyHzPerS + std::abs(own_drift) / 8 + 3 * stray.drift_error_hz_per_s;
  if (std::abs(stray.drift_hz_per_s - own_drift) < least_difference) return false;
  return std::ranges::any_of(off_target_scans_round(*cadence_, scan), [&](size_t other) {
    return recurs_in(*cadence_, other, scan, stray);
  });
}

bool Candidate::is_unrelated(size_t scan, const Mark& stray) const {
  return keeps_own_line(scan, stray) ||
         std::ranges::any_of(
             sightings_round(scan, kOnTargetReach),
             [&](size_t on_target) { return is_listed_beside(scan, stray, on_target); }) ||
         is_faint_beside(scan, stray);
}

std::vector<Mark> Candidate::marks_to_mask(size_t scan) const {
  const std::span<const Mark> near = track_.marks_near(scan, 4 * kWanderHz);
  return {near.begin(), near.end()};
}

void Candidate::hold_on_target(size_t scan, Strip strip, std::optional<Sighting> obstacle) {
  const Sighting unseen = strip.empty() ? Sighting::kUnmeasured : Sighting::kAbsent;
  findings_[scan].sighting =
      track_.signals.contains(scan) ? Sighting::kListed : obstacle.value_or(unseen);
  on_target_strips_[scan] = std::move(strip);
}

double Candidate::judge_unlisted(size_t scan, const Strip& strip) {
  const TrackEvidence evidence = weigh_track(strip, track_.in(scan), marks_to_mask(scan));
  Finding& finding = findings_.at(scan);
  if (!std::isnan(evidence.sigmas)) finding.sigmas = evidence.sigmas;
  if (evidence.odds < kSeenOdds) {
    if (finding.sighting == Sighting::kAbsent && evidence.usable_share < 0.5)
      finding.sighting = Sighting::kBlinded;
    return 1;
  }
  finding.sighting = Sighting::kFaint;
  track_.add_point(scan, evidence.path.value());
  return evidence.odds;
}

void Candidate::judge_on_target(int least_seen) {
  // Each sighting sharpens the track, so those nearest to a listed one go first.
  const auto distance = [&](size_t scan) {
    const auto next = track_.signals.lower_bound(scan);
    return std::min(next == track_.signals.end() ? SIZE_MAX : next->first - scan,
                    next == track_.signals.begin() ? SIZE_MAX : scan - std::prev(next)->first);
  };
  std::vector<size_t> unlisted;
  for (const auto& [scan, strip] : on_target_strips_) {
    if (!strip.empty() && !track_.signals.contains(scan)) unlisted.push_back(scan);
  }
  std::ranges::stable_sort(unlisted, {}, distance);
  const LinkedTrack as_listed = track_;
  double log_odds = 0;
  int64_t misses_allowed = std::ssize(as_listed.signals) + std::ssize(unlisted) - least_seen;
  for (const size_t scan : unlisted) {
    if (misses_allowed < 0) break;
    log_odds += std::log(judge_unlisted(scan, on_target_strips_.at(scan)));
    if (findings_.at(scan).sighting != Sighting::kFaint) --misses_allowed;
  }
  const auto rivals = std::ssize(cadence_->scans[as_listed.signals.begin()->first].marks);
  if (as_listed.signals.size() > 1 ||
      log_odds >= std::log(kLoneSignalOdds * static_cast<double>(rivals)))
    return;
  track_ = as_listed;
  for (auto& [scan, finding] : findings_) {
    if (finding.sighting == Sighting::kFaint) finding.sighting = Sighting::kAbsent;
  }
}

void Candidate::judge_off_target(size_t scan, const Strip& strip,
                                 std::optional<Sighting> obstacle) {
  Finding& finding = findings_[scan];
  finding.sighting = obstacle.value_or(strip.empty() ? Sighting::kUnmeasured : Sighting::kAbsent);
  finding.odds_of_near_stray = odds_of_listed_stray(scan, false);
  finding.odds_of_any_stray = finding.odds_of_near_stray > 0 ? finding.odds_of_near_stray
                                                             : odds_of_listed_stray(scan, true);
  if (strip.empty()) return;

  const Prediction expected = track_.in(scan);
  std::vector<Mark> others = marks_to_mask(scan);
  Surroundings found = weigh_surroundings(strip, expected, others);
  for (int i = 0; i < kMostStraysMasked && found.stray; ++i) {
    if (track_.misfit(scan, *found.stray) < kMostMisfit / 4 || !is_unrelated(scan, *found.stray))
      break;
    others.push_back(*found.stray);
    found = weigh_surroundings(strip, expected, others);
  }
  if (!std::isnan(found.on_track.sigmas)) finding.sigmas = found.on_track.sigmas;
  if (!obstacle && found.on_track.usable_share < 0.5) finding.sighting = Sighting::kBlinded;
  measured_.push_back({std::move(found.hypotheses), finding.odds_of_near_stray});
}

std::optional<double> Candidate::off_target_odds() const {
  if (measured_.empty()) return std::nullopt;
  return odds_of_interference(measured_);
}

bool Candidate::is_vetoed() const {
  return off_target_odds() >= kVetoOdds || wanders_near() || wanders_far() || swings() ||
         is_listed_off_target();
}

// A signal that swings to and fro makes no track, and the line of one piece of it leads far from
// the next. The off-target scans then list it near the piece's own frequency, where its own scan
// has nothing else at the time.
bool Candidate::swings() const {
  if (track_.points().size() > 1) return false;
  const size_t own_scan = track_.points().begin()->first;
  const double reach_hz =
      std::min(kWanderHz + std::abs(first_.drift_hz_per_s) * first_.seen.length_s(), kFarWanderHz);
  const auto nearest_hz = [&](size_t scan, const auto& counts) {
    double hz = INFINITY;
    for (const Mark& mark : cadence_->scans[scan].marks_within(
             {first_.frequency_hz - 2 * reach_hz, first_.frequency_hz + 2 * reach_hz})) {
      if (counts(mark)) hz = std::min(hz, std::abs(mark.frequency_hz - first_.frequency_hz));
    }
    return hz;
  };
  const auto is_simultaneous = [&](const Mark& mark) {
    return !is_own(own_scan, mark) &&
           mark.seen.shared_with(first_.seen).length_s() > first_.seen.length_s() / 2;
  };
  if (std::isfinite(nearest_hz(own_scan, is_simultaneous))) return false;
  const std::vector<size_t> scans = off_target_scans_round(*cadence_, own_scan);
  return scans.size() > 1 && std::ranges::all_of(scans, [&](size_t scan) {
           return nearest_hz(scan, [&](const Mark& mark) { return is_like_own(mark); }) < reach_hz;
         });
}

// Whether the listed strays near the track are enough by themselves.
bool Candidate::wanders_near() const {
  const double scans = count(true, Sighting::kAbsent) + count(true, Sighting::kUnmeasured);
  const double needed = kListedStrayOdds * std::max(scans / kUsualOffTargetScans, 1.0);
  const double most_for_a_stray = scans > 1 ? kMostOddsOfAStray : needed;
  // It is in every scan, or in half of them. It may begin and end, so any run of scans counts.
  double lasting = 1;
  double fitful = 1;
  int strays = 0;
  for (const auto& [scan, finding] : findings_) {
    const double odds = finding.odds_of_near_stray;
    if (!cadence_->scans[scan].off_target || !(finding.sigmas || odds > 0)) continue;
    lasting = std::max(lasting, 1.0) * std::min(odds, most_for_a_stray);
    fitful = std::max(fitful, 1.0) * (0.5 + std::min(odds / 4, most_for_a_stray));
    if (std::max(lasting, fitful) >= needed) return true;
    if (odds > 0) ++strays;
  }
  // However crowded the band is, a track that has a stray in every scan is not clear of them.
  return strays >= std::max(scans, 2.0);
}

// Far strays are more often chance, so every off-target scan that could see the track needs one.
bool Candidate::wanders_far() const {
  double log_odds = 0;
  int scans = 0;
  for (const auto& [scan, finding] : findings_) {
    const bool could_see =
        finding.sighting == Sighting::kAbsent || finding.sighting == Sighting::kUnmeasured;
    if (!cadence_->scans[scan].off_target || !could_see) continue;
    if (finding.odds_of_any_stray == 0) return false;
    log_odds += std::log(finding.odds_of_any_stray);
    ++scans;
  }
  return scans > 1 && log_odds >= std::log(kListedStrayOdds);
}

int Candidate::count(bool off_target, Sighting sighting) const {
  return static_cast<int>(std::ranges::count_if(findings_, [&](const auto& entry) {
    return cadence_->scans[entry.first].off_target == off_target &&
           entry.second.sighting == sighting;
  }));
}

std::vector<EventScan> Candidate::scans() const {
  std::vector<EventScan> all;
  for (const auto& [scan, finding] : findings_) {
    const ScanPart& part = part_in(scan);
    EventScan& one = all.emplace_back(
        EventScan{part.id, part, finding.sighting, {}, track_.in(scan), finding.sigmas});
    one.track.time_s -= part.start_s;
    if (const auto own = track_.signals.find(scan); own != track_.signals.end())
      one.signals = own->second;
  }
  return all;
}

}  // namespace chirpgrid::events
