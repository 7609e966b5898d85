#pragma once

#include <atomic>
#include <cstdint>

#include "gpu/seti/cpu/findings.h"
#include "gpu/seti/cpu/unit_tables.h"
#include "gpu/seti/margins.h"

namespace chirpgrid::cpu {

// The pair that is being screened, and where its nominations go. Threads may share it.
class PairContext {
 public:
  PairContext(const UnitTables& unit, uint32_t pair, Findings& findings)
      : unit_(&unit),
        length_(&unit.plan().length_of(pair)),
        tables_(&unit.length(unit.plan().pairs[pair].length_index)),
        findings_(&findings),
        pair_(pair) {}

  [[nodiscard]] const UnitTables& unit() const { return *unit_; }
  [[nodiscard]] const Plan& plan() const { return unit_->plan(); }
  [[nodiscard]] const LengthPlan& length() const { return *length_; }
  [[nodiscard]] const LengthTables& tables() const { return *tables_; }
  [[nodiscard]] const Findings& findings() const { return *findings_; }
  [[nodiscard]] uint32_t pair() const { return pair_; }

  [[nodiscard]] bool searches_bin(uint32_t bin) const {
    return bin > 0 && bin < length_->fft_length;
  }

  void nominate(Nomination::Type type, uint32_t bin, uint32_t position, Interval value,
                bool may_be_reported, Period period = {}) {
    findings_->add({type, may_be_reported, pair_, bin, position, period, value.low, value.high});
  }

  void nominate_whole_pair() {
    if (!whole_.exchange(true)) nominate(Nomination::kWholePair, 0, 0, {}, true);
  }

  // Whether further nominations are of no use.
  [[nodiscard]] bool settled() const { return whole_ || findings_->closed(); }

 private:
  const UnitTables* unit_;
  const LengthPlan* length_;
  const LengthTables* tables_;
  Findings* findings_;
  uint32_t pair_;
  std::atomic<bool> whole_ = false;
};

}  // namespace chirpgrid::cpu
