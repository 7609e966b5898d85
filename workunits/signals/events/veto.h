// One test of interference against noise, on the samples of all the off-target scans.
//
// Interference does one thing through a cadence, so each hypothesis's odds are multiplied over the
// scans, and only then averaged by their priors. By Neyman and Pearson's lemma, no other test
// vetoes more of such interference for the same loss of true sources. The priors share out that
// loss.

#pragma once

#include <span>
#include <vector>

#include "workunits/signals/events/evidence.h"

namespace chirpgrid::events {

// The budget for true sources that noise vetoes is 1%. Noise reaches these odds in 0.6 to 0.9% of
// ABACAD cadences, by `cadence_bench verdicts --only Source`.
inline constexpr double kVetoOdds = 7;

struct ScanEvidence {
  std::vector<Hypothesis> hypotheses;
  double odds_of_listed_stray = 0;  // Or 0 without one. It is masked in the samples.
};

// There must be at least one scan.
double odds_of_interference(std::span<const ScanEvidence> scans);

}  // namespace chirpgrid::events
