#pragma once

#include <memory>
#include <optional>
#include <string>

#include "workunits/seti/check/recheck_record.h"

namespace chirpgrid {

// Not every true detection is reported. This judges the choice that one result has made, by its
// unit's reporting rule. Each rule has a subclass.
class RecordSelection {
 public:
  // The result must outlive this, and its coordinates must be in the plan.
  static std::unique_ptr<RecordSelection> of(const Plan& plan, const v1::Result& result);
  virtual ~RecordSelection() = default;

  // Names a record that the rule would not have reported beside the others, though each is true.
  [[nodiscard]] virtual std::optional<std::string> surplus() const = 0;

  // Whether stronger records may keep out a detection of this score. See Skirts::may_hide.
  [[nodiscard]] virtual bool may_hide(const Nomination& place, double score,
                                      double slack) const = 0;
  [[nodiscard]] bool may_hide(const v1::SetiRecord& record) const {
    return may_hide(nomination_at(record), record.score(), score_slack(record.type()));
  }

  // Whether the result lacks a recomputed record that a correct search would have added to it.
  virtual Standing lacks(const v1::SetiRecord& record, RecordChecker& checker) const = 0;
};

}  // namespace chirpgrid
