#pragma once

#include <string>

#include "workunits/analysis.h"
#include "workunits/tones/plan/plan.h"

namespace chirpgrid::tones {

// Throws InputError unless the data has the size that the plan calls for.
void check_sample_size(const Plan& plan, const v1::Unit& unit);

class ToneUnit final : public LoadedUnit {
 public:
  explicit ToneUnit(v1::Unit unit);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] std::string_view samples() const { return samples_; }
  // Throws InputError if it does not fit the unit.
  [[nodiscard]] v1::ToneResult parse_checkpoint(const std::string& checkpoint) const;

  [[nodiscard]] const v1::Unit& settings() const override { return unit_; }
  [[nodiscard]] uint32_t trials() const override { return plan_.trials().size(); }
  [[nodiscard]] uint32_t trials_done(const std::string& checkpoint) const override {
    return parse_checkpoint(checkpoint).trials_done();
  }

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
  [[nodiscard]] v1::ToneResult with_tones(const std::string& result) const;

  v1::Unit unit_;
  Plan plan_;
  std::string samples_;
};

}  // namespace chirpgrid::tones
