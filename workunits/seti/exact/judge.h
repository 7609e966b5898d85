#pragma once

#include <span>

#include "workunits/seti/exact/detection.h"
#include "workunits/seti/exact/findings.h"
#include "workunits/seti/exact/gaussians.h"
#include "workunits/seti/exact/peaks.h"
#include "workunits/seti/exact/prepared_unit.h"
#include "workunits/seti/exact/pulses.h"
#include "workunits/seti/plan/nomination.h"

namespace chirpgrid {

// Decides one piece of a pair at a time, and enters what it holds in the findings.
class Judge {
 public:
  // Detections must be judged in plan order. Best signals need not be.
  enum class Scope { kDetectionsAndBest, kBestOnly };

  Judge(const Plan& plan, Findings& findings, PulseFolder& folder, Scope scope)
      : plan_(plan), findings_(findings), folder_(folder), scope_(scope) {}

  void peaks(const SpectrumPeaks& spectrum);
  void gaussians(const GaussianSeries& series, uint32_t pair, uint32_t bin);
  // `folds` are in the order of the search, and include the one that the chunk reports, if any.
  void pulses(const Chunk& chunk, std::span<const FoldPeak> folds);

  // Every search of a pair, with no screen before it.
  void whole_pair(PairPowers& powers);

 private:
  void report(const v1::SetiRecord& detection);
  void whole_chunk(const Chunk& chunk, std::span<const Period> periods);

  const Plan& plan_;
  Findings& findings_;
  PulseFolder& folder_;
  Scope scope_;
};

// The whole search in float64. It is slow, and is what every engine is tested against.
v1::Result search_exactly(const PreparedUnit& unit);

// A device screens in low precision and only nominates places. This recomputes each place in
// float64, in the order of the search, and gives the result that a search wholly in float64 would.
// So every device gives the same result, and one whose bounds miss the true value is caught.
class Confirmer {
 public:
  Confirmer(const PreparedUnit& unit, v1::Checkpoint checkpoint)
      : unit_(unit), findings_(Findings::resume(unit, std::move(checkpoint))) {}

  // `range` starts at findings().pairs_done(). After a WrongScreening the findings are void.
  void confirm(PairRange range, Screening screening);

  // Most contenders for best signal are soon beaten by later ones, so they wait. This confirms
  // those that are left. Only after it are the findings a checkpoint or a result.
  void settle();

  // Counts the waiting contenders at their lower bounds, except for Gaussians.
  [[nodiscard]] BestSoFar best_so_far() const;

  [[nodiscard]] const Findings& findings() const { return *findings_; }

 private:
  void confirm_all_contenders();
  void confirm_pair(std::span<Nomination> nominations);
  void drop_beaten_contenders();
  void confirm_contenders(Nomination::Type type);
  void confirm_piece(PairPowers& powers, std::span<const Nomination> piece, Judge::Scope scope);

  const PreparedUnit& unit_;
  std::unique_ptr<Findings> findings_;
  PulseFolder folder_;
  std::vector<Nomination> contenders_;
};

}  // namespace chirpgrid
