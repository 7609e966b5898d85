#include "workunits/seti/check/recheck_dispute.h"

#include "workunits/seti/check/recheck.h"
#include "workunits/seti/check/selection.h"

namespace chirpgrid {
namespace {

Standing lacks_best(const Plan& plan, const v1::Result& suspect, const v1::SetiRecord& best,
                    RecordChecker& checker) {
  // The best triplet follows from the reported ones.
  if (suspect.overflow() || best.type() == v1::Detection::TRIPLET ||
      !clearly_beats(best.type(), best.score(), best_score(plan, suspect, best.type()))) {
    return Standing::kNo;
  }
  if (best.type() != v1::Detection::GAUSSIAN) return Standing::kYes;
  return checker.eligibility(best, suspect);
}

}  // namespace

Omission find_omission(const PreparedUnit& unit, const v1::Result& suspect,
                       const v1::Result& witness) {
  const auto selection = Selection::of(unit.plan, suspect);
  RecordChecker checker(unit);
  bool undecided = false;
  for (const v1::SetiRecord& record : witness.detections()) {
    const Standing standing = selection->lacks(record, checker);
    if (standing == Standing::kYes) return {"it leaves out " + describe_record(record)};
    undecided |= standing == Standing::kUnknown;
  }
  for (const v1::SetiRecord& best : witness.best()) {
    const Standing standing = lacks_best(unit.plan, suspect, best, checker);
    if (standing == Standing::kYes) return {describe_record(best) + " beats its best signal"};
    undecided |= standing == Standing::kUnknown;
  }
  return {std::nullopt, undecided};
}

}  // namespace chirpgrid
