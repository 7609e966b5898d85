#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "workunits/seti/exact/pair_powers.h"
#include "workunits/seti/exact/peaks.h"

namespace chirpgrid {

// The result so far. It holds the decisions that depend on what was found before: which detections
// the reporting rule keeps, and which are the best signals. Each rule has a subclass.
class Findings {
 public:
  // Throws InputError if the checkpoint cannot be one of this unit.
  static std::unique_ptr<Findings> resume(const PreparedUnit& unit, v1::Checkpoint checkpoint);
  virtual ~Findings() = default;

  // These take what passes the thresholds, in plan order.
  virtual void report(const v1::SetiRecord& detection) = 0;
  virtual void report_peaks(const SpectrumPeaks& spectrum) = 0;
  virtual void report_triplets(const Chunk& chunk) = 0;

  // A rule may take nominations over and confirm them itself, later. It leaves those that still
  // have to be judged.
  virtual void take_over(std::vector<Nomination>& /*nominations*/) {}
  // Brings the checkpoint up to date with what was taken over.
  virtual void settle() {}

  // Contenders for best signal may come in any order; the earliest wins a tie. `could_be_best`
  // saves making a record.
  [[nodiscard]] bool could_be_best(v1::Detection::Type type, double score) const;
  void contend(const v1::SetiRecord& detection);

  // A Gaussian that is not reported may be the best only if this holds for it.
  [[nodiscard]] bool precedes_reported_gaussians(uint32_t pair, uint32_t bin,
                                                 uint32_t position) const;
  void note_gaussian_fit() { checkpoint_.set_gaussian_fitted(true); }

  // The next pairs are done, and these are their trace bytes.
  void complete_pairs(std::span<const uint8_t> trace);

  [[nodiscard]] BestSoFar best_so_far() const;
  [[nodiscard]] bool overflowed() const { return checkpoint_.partial().overflow(); }
  [[nodiscard]] uint32_t pairs_done() const;
  [[nodiscard]] bool finished() const { return overflowed() || pairs_done() == plan_.pair_count(); }
  [[nodiscard]] const v1::Checkpoint& checkpoint() const { return checkpoint_; }

 protected:
  Findings(const Plan& plan, v1::Checkpoint checkpoint);
  v1::Result& result() { return *checkpoint_.mutable_partial(); }

  const Plan& plan_;
  v1::Checkpoint checkpoint_;
  int first_gaussian_ = -1;  // Its index among the detections.
};

// The score of the result's best signal of a type, or else what one would have had to beat.
double best_score(const Plan& plan, const v1::Result& result, v1::Detection::Type type);

}  // namespace chirpgrid
