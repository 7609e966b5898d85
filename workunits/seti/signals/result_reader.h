// What the results of SETI@home's search mean.

#pragma once

#include "workunits/signals/searched_unit.h"

namespace chirpgrid {

class SetiResultReader final : public ResultReader {
 public:
  [[nodiscard]] std::vector<v1::Detection> candidates(const std::string& records) const override;
  [[nodiscard]] std::vector<Hits> merge_candidates(const SearchedUnit& unit) const override;
  [[nodiscard]] SignalPictures draw(const SignalToDraw& source) const override;
  [[nodiscard]] SearchDepth depth(const v1::Unit& settings) const override;
  [[nodiscard]] bool is_full(const SearchedUnit& unit) const override;
};

}  // namespace chirpgrid
