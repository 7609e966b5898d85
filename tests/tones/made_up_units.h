// Units of noise and planted paths, for the tests of the tone search.

#pragma once

#include <gmock/gmock.h>

#include <random>

#include "gpu/searcher.h"
#include "workunits/tones/synth/planting.h"
#include "workunits/tones/tone_unit.h"

namespace chirpgrid::tones {

// Bins are 1 Hz wide and rows 1 s long, so a drift is also the bins that a tone moves in a row.
inline v1::ToneSearch search_of(uint32_t rows, uint32_t bins) {
  v1::ToneSearch search;
  search.set_rows(rows);
  search.set_bins(bins);
  search.set_bin_hz(1);
  search.set_row_length_s(1);
  return search;
}

inline v1::Unit voltage_noise(uint32_t rows, uint32_t bins, uint32_t polarisations, double drift,
                              uint64_t seed = 1) {
  v1::ToneSearch search = search_of(rows, bins);
  search.mutable_voltages()->set_polarisations(polarisations);
  return make_noise_unit(search, drift, seed);
}

inline v1::Unit power_noise(uint32_t rows, uint32_t bins, double degrees_of_freedom, double drift,
                            uint64_t seed = 1) {
  v1::ToneSearch search = search_of(rows, bins);
  search.mutable_powers()->set_degrees_of_freedom(degrees_of_freedom);
  return make_noise_unit(search, drift, seed);
}

inline v1::Unit changed(v1::Unit unit, const std::function<void(v1::ToneSearch&)>& change) {
  v1::ToneSearch search;
  unit.settings().UnpackTo(&search);
  change(search);
  unit.mutable_settings()->PackFrom(search);
  return unit;
}

inline v1::Unit with_threshold(v1::Unit unit, double threshold) {
  return changed(std::move(unit), [&](v1::ToneSearch& search) { search.set_threshold(threshold); });
}

inline v1::Unit with_paths(v1::Unit unit, int count, double excess) {
  const Plan plan(unit);
  std::mt19937_64 random(count);
  for (int i = 0; i < count; ++i)
    EXPECT_TRUE(plant_path(plan, excess, random, *unit.mutable_samples()->mutable_data()));
  return unit;
}

inline v1::ToneResult searched_on_cpu(const ToneUnit& unit) {
  return unit.parse_checkpoint(open_cpu_searcher(2)->search(unit, {}).value());
}

}  // namespace chirpgrid::tones
