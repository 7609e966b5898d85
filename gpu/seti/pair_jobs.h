// The order in which a GPU takes the pairs of a range.

#ifdef __cplusplus
#pragma once

#include <cstdint>
#include <span>

#include "workunits/seti/plan/nomination.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {
#endif

struct PairJob {
  uint64_t chirp;  // Plan::chirp_fixed_point.
  uint32_t pair;
  uint32_t trace_slot;  // The pair's place in its range.
};

#ifdef __cplusplus
// Pairs of one kind can share a batch: they have one length, and all have or all lack a pulse
// search. Half of the kind is the length's index.
int batch_kind(const Plan& plan, uint32_t pair);

// Until there is a best pulse, nearly every fold beats it. Short chunks, at long FFT lengths, find
// one cheaply, so they should then go first and alone.
bool seeks_best_pulse(const Plan& plan, PairRange range, const BestSoFar& best);

// Fills `jobs` with the range's pairs, by kind. Within one, the rates of each sign keep their
// order, so neighbours stay together.
void list_jobs(const Plan& plan, PairRange range, bool longest_first, std::span<PairJob> jobs);

// How many of the leading jobs are of one kind.
size_t count_alike(const Plan& plan, std::span<const PairJob> jobs);

}  // namespace chirpgrid
#endif
