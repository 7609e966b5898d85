#pragma once

#include "workunits/signals/searched_unit.h"

namespace chirpgrid::tones {

// One for each tone of a rechecked result, in their order.
Hits hits_of_tones(const SearchedUnit& unit);

class ToneResultReader final : public ResultReader {
 public:
  [[nodiscard]] std::vector<v1::Detection> candidates(const std::string& records) const override;
  [[nodiscard]] std::vector<Hits> merge_candidates(const SearchedUnit& unit) const override;
  [[nodiscard]] SignalPictures draw(const SignalToDraw& source) const override;
  [[nodiscard]] std::vector<UnitRow> power_rows(const SearchedUnit& unit,
                                                const std::string& recorded) const override;
  [[nodiscard]] SearchDepth depth(const v1::Unit& settings) const override;
  [[nodiscard]] int polarisations(const v1::Unit& settings) const override;
  [[nodiscard]] bool is_full(const SearchedUnit& unit) const override;
};

}  // namespace chirpgrid::tones
