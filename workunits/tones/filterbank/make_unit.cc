#include "workunits/tones/filterbank/make_unit.h"

#include "workunits/tones/filterbank/encode.h"
#include "workunits/tones/filterbank/noise/leakage.h"
#include "workunits/tones/filterbank/noise/lifts.h"
#include "workunits/tones/filterbank/read_powers.h"
#include "workunits/tones/filterbank/strong/dc_spikes.h"
#include "workunits/tones/filterbank/strong/humps.h"
#include "workunits/tones/filterbank/strong/lines.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr int kMostLineRounds = 4;

// Cleaning tries each row alone too, and should add little to the search's false alarms.
double least_power_for(const v1::Unit& unit, int rows) {
  v1::ToneSearch search;
  unit.settings().UnpackTo(&search);
  return search.threshold() + std::log(rows) + 2;
}

void count_missing_powers(Window& window) {
  for (int row = 0; row < window.powers.rows(); ++row) {
    const float* counts = window.cells.counts[row];
    for (int cell = 0; cell < window.powers.cells(); ++cell) {
      if (counts[cell] == kCellBins) continue;
      for (int bin = cell * kCellBins; bin < (cell + 1) * kCellBins; ++bin) {
        if (std::isnan(window.powers[row][bin])) window.blind.add(row, {bin, bin + 1});
      }
    }
  }
}

void measure_changed_cells(Window& window) {
  for (const OriginalCell& changed : window.powers.originals()) {
    measure_cell(window.powers, changed.row, changed.cell, window.cells);
  }
}

void measure_distribution_in(const SpectraLayout& layout, Window& window) {
  measure_distribution(window.powers, layout.nominal_degrees_of_freedom(),
                       layout.rounding().bits > 0, window.noise);
}

// If nothing is left to measure, the last measurement stands.
bool measure_noise(const SpectraLayout& layout, Window& window) {
  measure_changed_cells(window);
  if (!measure_levels(window.powers, window.cells, window.noise)) return false;
  measure_distribution_in(layout, window);
  return true;
}

void clean_window(const SpectraLayout& layout, const UnitCut& cut, Window& window) {
  // Levels that were fitted without knowing of correlations have followed the noise.
  if (!window.noise.bin_correlations.empty()) measure_noise(layout, window);
  remove_dc_spikes(layout.shape(), cut.window.first, window);
  // In a narrow window, a spike is enough to disturb the levels.
  if (!window.findings.empty() && cut.window.count < 1 << 16) measure_noise(layout, window);
  LineCleaner lines(window, layout.most_smear());
  for (int number = 0; number < kMostLineRounds; ++number) {
    const LineCleaner::Round round = lines.take_round();
    if (round.removed_any) measure_noise(layout, window);
    if (!round.needs_another) break;
  }
  measure_changed_cells(window);
  measure_lifts(window);
  report_humps(bins_in_window(cut.own, cut), window);
  if (!window.lifts.any) return;
  undo_lifts(window);
  measure_distribution_in(layout, window);
  damp_turbulence(window);
}

// Wholly dead rows are counted among the missing powers.
double share_lost_within_rows(const std::vector<float>& recorded_shares) {
  double lost = 0;
  for (const float share : recorded_shares) lost += share > 0 ? 1 - share : 0;
  return lost /
         static_cast<double>(recorded_shares.size() - std::ranges::count(recorded_shares, 0));
}

// Dead rows at either end are taken off the cut, so that its paths need fewer drifts.
PowersFacts read_live_rows(const SpectraSource& source, const SpectraLayout& layout, UnitCut& cut,
                           Window& window) {
  const auto read = [&] {
    return read_powers(source, cut, layout.nominal_degrees_of_freedom(), window.powers,
                       window.cells);
  };
  PowersFacts facts = read();
  const auto is_dead = [&](int row) { return facts.recorded_shares[row] == 0; };
  int first = 0;
  int end = cut.rows;
  while (first < end && is_dead(first)) ++first;
  while (first < end && is_dead(end - 1)) --end;
  if (first == end || end - first == cut.rows) return facts;
  cut = layout.only_rows(cut, first, end);
  return read();
}

}  // namespace

std::optional<SplitUnit> make_unit(const SpectraSource& source, const SpectraLayout& layout,
                                   UnitCut cut, Window& window) {
  const PowersFacts facts = read_live_rows(source, layout, cut, window);
  SplitUnit made{layout.blank_unit(cut, layout.nominal_noise()), cut.place, {}, {}};
  window.blind = window.dimmed = {cut.rows, bins_in_window(cut.own, cut)};
  window.findings.clear();
  window.bin_hz = layout.shape().channel_hz;
  window.least_power = least_power_for(made.unit, cut.rows);
  window.noise.bin_correlations.clear();
  window.noise.degrees_of_freedom = layout.nominal_degrees_of_freedom();

  if (!measure_noise(layout, window)) return std::nullopt;
  if (layout.rounding().bits == 0 && is_all_leakage(window, layout.nominal_degrees_of_freedom())) {
    cover_leakage(layout.nominal_degrees_of_freedom(), window);
    measure_noise(layout, window);
  }
  count_missing_powers(window);
  clean_window(layout, cut, window);
  v1::ToneSearch::Powers noise = layout.nominal_noise();
  if (std::ranges::min(facts.recorded_shares) < 1)
    noise.mutable_recorded_shares()->Add(facts.recorded_shares.begin(),
                                         facts.recorded_shares.end());
  noise.set_degrees_of_freedom(window.noise.degrees_of_freedom);
  for (const double value : window.noise.bin_correlations) noise.add_bin_correlations(value);
  made.unit = layout.blank_unit(cut, noise);
  const BinRange held = bins_in_window(cut.held, cut);
  made.unit.mutable_samples()->set_data(encode_rows(window, held, facts.has_few_values));
  made.recorded = encode_originals(window, held);
  made.cleaning = describe_cleaning(window, layout, cut);
  made.cleaning.set_blinded_share(
      std::lerp(made.cleaning.blinded_share(), 1, share_lost_within_rows(facts.recorded_shares)));
  return made;
}

}  // namespace chirpgrid::tones::filterbank
