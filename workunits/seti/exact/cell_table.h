#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "workunits/seti/exact/prepared_unit.h"
#include "workunits/seti/exact/pulses.h"

namespace chirpgrid {

// For each cell, this keeps the places that may still win it. They are computed in float64 only
// when it matters, since most cells beside a carrier end up as its skirts.
// If one is not what a device said, any method may throw WrongScreening; or InputError, if it came
// with the checkpoint, since this device is not to blame then.
class CellTable {
 public:
  // Throws InputError if the checkpoint's contenders cannot be of this unit.
  CellTable(const PreparedUnit& unit, const v1::Checkpoint& checkpoint);

  // These take a spike, autocorrelation, Gaussian, triplet or pulse that may be reported.
  void enter(Nomination nomination);
  void enter(const v1::SetiRecord& detection);

  // What the search reports, in plan order. It empties the table.
  std::vector<v1::SetiRecord> choose_strongest();

  void save(v1::Checkpoint& checkpoint) const;

 private:
  // A contender's `low` is -infinity unless it surely is a detection.
  using Contenders = std::vector<Nomination>;

  void add(const Nomination& contender);
  std::optional<v1::SetiRecord> compute(const Nomination& contender);
  std::optional<v1::SetiRecord> confirm(const Nomination& contender);
  std::optional<v1::SetiRecord> decide(Contenders& contenders);

  const PreparedUnit& unit_;
  uint32_t inherited_pairs_;
  std::map<uint32_t, Contenders> cells_;
  PulseFolder folder_;
};

}  // namespace chirpgrid
