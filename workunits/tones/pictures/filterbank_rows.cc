#include "workunits/tones/pictures/filterbank_rows.h"

#include <numeric>

#include "workunits/tones/filterbank/recorded_powers.h"
#include "workunits/tones/tone_unit.h"

namespace chirpgrid::tones {

std::vector<UnitRow> filterbank_rows(const SearchedUnit& unit, const std::string& recorded) {
  const Plan plan(unit.settings);
  if (plan.of_voltages()) return {};
  check_sample_size(plan, unit.settings);
  const v1::ToneSearch& search = plan.search();
  const auto& correlations = search.powers().bin_correlations();
  const std::vector<float> sigmas =
      decode_recorded_powers(unit.settings.samples().data(), recorded);
  std::vector<UnitRow> rows;
  for (int32_t row = 0; row < plan.rows(); ++row) {
    const auto first = sigmas.begin() + int64_t{row} * plan.bins();
    rows.push_back({.start_s = unit.frame.start_s + row * search.row_length_s(),
                    .length_s = search.row_length_s(),
                    .low_hz = plan.lowest_hz(),
                    .bin_hz = search.bin_hz(),
                    .degrees_of_freedom = search.powers().degrees_of_freedom(),
                    .bin_correlation = std::reduce(correlations.begin(), correlations.end()),
                    .values = {first, first + plan.bins()}});
  }
  return rows;
}

}  // namespace chirpgrid::tones
