#pragma once

#include <utility>

#include "chirpgrid/v1/seti.pb.h"
#include "workunits/analysis.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {

// Its trials are the plan's pairs, its results are v1::Result, and its checkpoints v1::Checkpoint.
class SetiUnit final : public LoadedUnit {
 public:
  explicit SetiUnit(v1::Unit unit) : unit_(prepare_unit(std::move(unit))) {}

  [[nodiscard]] const PreparedUnit& prepared() const { return unit_; }

  [[nodiscard]] const v1::Unit& settings() const override { return unit_.settings; }
  [[nodiscard]] uint32_t trials() const override { return unit_.plan.pair_count(); }
  [[nodiscard]] uint32_t trials_done(const std::string& checkpoint) const override;
  [[nodiscard]] RecheckedResult recheck(const std::string& upload) const override;
  [[nodiscard]] std::optional<std::string> audit(
      const std::string& result, uint64_t seed,
      std::optional<double> search_seconds) const override;
  [[nodiscard]] ResultComparison compare(const std::string& suspect,
                                         const std::string& witness) const override;
  [[nodiscard]] ResultSummary summarize(const std::string& result) const override;
  [[nodiscard]] std::string format_result(const std::string& result,
                                          std::string_view format) const override;

 private:
  PreparedUnit unit_;
};

}  // namespace chirpgrid
