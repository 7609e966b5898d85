#include "workunits/seti/check/selection.h"

#include <cmath>
#include <map>
#include <set>

#include "workunits/seti/check/recheck.h"
#include "workunits/seti/exact/skirts.h"

namespace chirpgrid {
namespace {

// FoldPeak::excess, which a chunk's pulse is chosen by.
double excess_of(const v1::SetiRecord& pulse) {
  return (pulse.snr() - pulse.snr_threshold()) /
         std::sqrt(pulse.fold().base_folds() << pulse.fold().level());
}

// The first rule limits what one spectrum or chunk may give, and cuts off what follows an overflow.
class FirstSelection final : public RecordSelection {
 public:
  FirstSelection(const Plan& plan, const v1::Result& result) : result_(result) {
    for (const v1::SetiRecord& record : result.detections()) {
      std::vector<const v1::SetiRecord*>& rivals = by_piece_[piece_of(record)];
      rivals.push_back(&record);
      if (!reported_.insert(record_key(record)).second) {
        surplus_ = describe_record(record) + " is there twice";
      } else if (rivals.size() > most_in_piece(plan, record.type())) {
        surplus_ = describe_record(record) + " is one too many for its place";
      }
    }
  }

  [[nodiscard]] std::optional<std::string> surplus() const override { return surplus_; }
  [[nodiscard]] bool may_hide(const Nomination&, double, double) const override { return false; }

  Standing lacks(const v1::SetiRecord& record, RecordChecker& checker) const override {
    if (reported_.contains(record_key(record))) return Standing::kNo;
    if (record.type() == v1::Detection::PULSE && by_piece_.contains(piece_of(record))) {
      const v1::SetiRecord& rival = *by_piece_.at(piece_of(record)).back();
      const double slack = kRecheckSlack * (1 + record.peak_power());
      return excess_of(record) > excess_of(rival) + slack ? Standing::kYes : Standing::kNo;
    }
    // A borderline record may have moved the result's cut.
    if (result_.overflow() && !found_before(record, *result_.detections().rbegin())) {
      return Standing::kNo;
    }
    return checker.standing(record);
  }

 private:
  using Piece = std::tuple<int, uint32_t, uint32_t, uint32_t>;

  static Piece piece_of(const v1::SetiRecord& record) {
    const bool pulse = record.type() == v1::Detection::PULSE;
    return {record.type(), record.pair(), record.position(), pulse ? record.bin() : 0};
  }

  static uint32_t most_in_piece(const Plan& plan, v1::Detection::Type type) {
    if (type == v1::Detection::SPIKE) return plan.spikes.per_spectrum;
    if (type == v1::Detection::AUTOCORRELATION) return plan.autocorrelations.per_spectrum;
    return type == v1::Detection::PULSE ? 1 : plan.max_signals;
  }

  const v1::Result& result_;
  std::set<RecordKey> reported_;
  std::map<Piece, std::vector<const v1::SetiRecord*>> by_piece_;
  std::optional<std::string> surplus_;
};

// The strongest rule allows one record in a cell, and none in the skirts of a stronger one.
class StrongestSelection final : public RecordSelection {
 public:
  StrongestSelection(const Plan& plan, const v1::Result& result)
      : plan_(plan), result_(result), skirts_(plan, result) {}

  [[nodiscard]] std::optional<std::string> surplus() const override {
    std::set<uint32_t> cells;
    std::map<uint32_t, uint32_t> row_sizes;
    for (const v1::SetiRecord& record : result_.detections()) {
      const uint32_t cell = cell_of(plan_, record);
      if (!cells.insert(cell).second || ++row_sizes[plan_.cells.row_of(cell)] > plan_.max_signals ||
          skirts_.hide(nomination_at(record), record.score(), -score_slack(record.type()))) {
        return describe_record(record) + " should give way to a stronger one";
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool may_hide(const Nomination& place, double score, double slack) const override {
    return skirts_.may_hide(plan_.cell_of(place), score, slack);
  }

  Standing lacks(const v1::SetiRecord& record, RecordChecker& checker) const override {
    return RecordSelection::may_hide(record) ? Standing::kNo : checker.standing(record);
  }

 private:
  const Plan& plan_;
  const v1::Result& result_;
  Skirts skirts_;
};

}  // namespace

std::unique_ptr<RecordSelection> RecordSelection::of(const Plan& plan, const v1::Result& result) {
  if (plan.rule.uses_cells) return std::make_unique<StrongestSelection>(plan, result);
  return std::make_unique<FirstSelection>(plan, result);
}

}  // namespace chirpgrid
