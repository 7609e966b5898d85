#include "workunits/seti/check/recheck_dispute.h"

#include <cmath>
#include <map>
#include <set>

#include "workunits/seti/check/recheck.h"
#include "workunits/seti/check/recheck_record.h"

namespace chirpgrid {
namespace {

using ChunkPlace = std::tuple<uint32_t, uint32_t, uint32_t>;

ChunkPlace chunk_of(const v1::Detection& pulse) {
  return {pulse.pair(), pulse.bin(), pulse.position()};
}

// FoldPeak::excess, which a chunk's pulse is chosen by.
double excess_of(const v1::Detection& pulse) {
  return (pulse.snr() - pulse.snr_threshold()) /
         std::sqrt(pulse.fold().base_folds() << pulse.fold().level());
}

// Answers whether a correct search that agreed with the suspect so far would hold a record.
class Dispute {
 public:
  Dispute(const PreparedUnit& unit, const v1::Result& suspect)
      : plan_(unit.plan), checker_(unit), suspect_(suspect) {
    for (const v1::Detection& record : suspect.detections()) {
      reported_.insert(record_key(record));
      if (record.type() == v1::Detection::PULSE) pulses_[chunk_of(record)] = &record;
    }
    if (plan_.keeps_strongest()) skirts_.emplace(plan_, suspect);
  }

  Standing missing_detection(const v1::Detection& record) {
    if (skirts_)
      return is_hidden(plan_, *skirts_, record) ? Standing::kNo : checker_.standing(record);
    if (reported_.contains(record_key(record))) return Standing::kNo;
    if (record.type() == v1::Detection::PULSE && pulses_.contains(chunk_of(record))) {
      const v1::Detection& rival = *pulses_.at(chunk_of(record));
      const double slack = kRecheckSlack * (1 + record.peak_power());
      return excess_of(record) > excess_of(rival) + slack ? Standing::kYes : Standing::kNo;
    }
    // A borderline record may have moved the suspect's cut.
    if (suspect_.overflow() && !found_before(record, *suspect_.detections().rbegin())) {
      return Standing::kNo;
    }
    return checker_.standing(record);
  }

  Standing missing_best(const v1::Detection& best) {
    // The best triplet follows from the reported ones.
    if (suspect_.overflow() || best.type() == v1::Detection::TRIPLET ||
        !clearly_beats(best.type(), best.score(), best_score(plan_, suspect_, best.type()))) {
      return Standing::kNo;
    }
    if (best.type() != v1::Detection::GAUSSIAN) return Standing::kYes;
    return checker_.eligibility(best, suspect_);
  }

 private:
  const Plan& plan_;
  RecordChecker checker_;
  const v1::Result& suspect_;
  std::optional<Skirts> skirts_;
  std::set<RecordKey> reported_;
  std::map<ChunkPlace, const v1::Detection*> pulses_;
};

}  // namespace

Omission find_omission(const PreparedUnit& unit, const v1::Result& suspect,
                       const v1::Result& witness) {
  Dispute dispute(unit, suspect);
  bool undecided = false;
  for (const v1::Detection& record : witness.detections()) {
    const Standing standing = dispute.missing_detection(record);
    if (standing == Standing::kYes) return {"it leaves out " + describe_record(record)};
    undecided |= standing == Standing::kUnknown;
  }
  for (const v1::Detection& best : witness.best()) {
    const Standing standing = dispute.missing_best(best);
    if (standing == Standing::kYes) return {describe_record(best) + " beats its best signal"};
    undecided |= standing == Standing::kUnknown;
  }
  return {std::nullopt, undecided};
}

}  // namespace chirpgrid
