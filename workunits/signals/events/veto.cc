#include "workunits/signals/events/veto.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace chirpgrid::events {
namespace {

// The likeliest stray may be an unrelated one-off, so its odds stop here, and the other scans must
// bear it out. One scan alone has no such limit.
constexpr double kMostOddsOfOneStray = 40;
// Of the faint strengths, only the highest is ever listed, and about so often.
constexpr double kLeastSigmasListed = 5;
constexpr double kChanceOfListing = 0.3;

// How often interference shows, and the priors of that if it keeps to the track and if it wanders.
struct Presence {
  double share_of_scans;
  double prior_on_track;
  double prior_wandering;
};

// What shows in only one scan is the hardest to tell from noise, so it gets most of the budget.
std::array<Presence, 3> presences_in(size_t scans) {
  return {{{1, 0.25, 0.27}, {0.5, 0.04, 0.02}, {0.5 / static_cast<double>(scans), 0.41, 0.01}}};
}

// Each scan has it with that chance, and at least one does.
double joint_odds(std::span<const double> odds, double chance) {
  constexpr double kMostLogOdds = 200;
  double log_odds = 0;
  for (const double one : odds) log_odds += std::log(std::lerp(1.0, one, chance));
  const double in_none = std::pow(1 - chance, odds.size());
  return std::max(std::exp(std::min(log_odds, kMostLogOdds)) - in_none, 0.0) / (1 - in_none);
}

std::vector<double> odds_by_scan(std::span<const ScanEvidence> scans, size_t index) {
  const Hypothesis& kind = scans[0].hypotheses[index];
  const double if_listed = kind.wanders && kind.sigmas > kLeastSigmasListed ? kChanceOfListing : 0;
  std::vector<double> odds;
  for (const ScanEvidence& scan : scans)
    odds.push_back(scan.hypotheses[index].odds + if_listed * scan.odds_of_listed_stray);
  if (kind.wanders && odds.size() > 1) {
    double& highest = *std::ranges::max_element(odds);
    highest = std::min(highest, kMostOddsOfOneStray);
  }
  return odds;
}

}  // namespace

double odds_of_interference(std::span<const ScanEvidence> scans) {
  double sum = 0;
  for (size_t i = 0; i < scans[0].hypotheses.size(); ++i) {
    const Hypothesis& kind = scans[0].hypotheses[i];
    const std::vector<double> odds = odds_by_scan(scans, i);
    for (const Presence& presence : presences_in(scans.size())) {
      sum += kind.prior * (kind.wanders ? presence.prior_wandering : presence.prior_on_track) *
             joint_odds(odds, presence.share_of_scans);
    }
  }
  return sum;
}

}  // namespace chirpgrid::events
