// From a unit's samples to powers along a track.

#pragma once

#include <span>
#include <vector>

#include "workunits/signals/events/scan_archive.h"

namespace chirpgrid::events {

// As long as the tone search's, so that a track is measured as deeply as it was sought.
inline constexpr double kLongestRowS = 14;
// A cut row's values are whole multiples of this, and fit a signed byte. It is a filterbank unit's.
inline constexpr float kRowStep = 1.0F / 6;

// Voltages are cut into rows of about `row_s`. With recorded samples, the rows are of those. Throws
// InputError if the samples are damaged.
std::vector<UnitRow> rows_of(const UnitSamples& samples, double row_s);

// Its bins within the band, which may be none.
UnitRow cut_row(const UnitRow& row, RecordedBand band);
void round_to_steps(UnitRow& row);

// A short recording of voltages has short rows. This joins them in phase, up to about kLongestRowS,
// which shows a steady tone better. They must be in order of time. It gives none if they are
// powers, or long already.
std::vector<UnitRow> joined_rows(std::span<const UnitRow> rows);

// What a tone with some drift would have at one frequency of a row.
struct Cell {
  float excess = 0;    // Over the noise, in the standard deviations of one bin.
  float variance = 0;  // Of the excess.
  float bins = 0;      // That were summed. There are none where the row ends or is masked.
};

struct CellGrid {
  double center_hz = 0;  // At the row's middle.
  double drift_hz_per_s = 0;
  double step_hz = 0;
  int reach = 0;  // Steps either way.
  double width_hz = 0;
  bool tapered = false;  // Keeps the skirts of strong voltages low.
};

// The width that holds a tone best. A filterbank smears its drift, but voltages are de-chirped.
double tone_width_hz(const UnitRow& row, double drift_hz_per_s);

// Gives 2 * reach + 1 cells, from the lowest frequency up.
std::vector<Cell> cells_of(const UnitRow& row, const CellGrid& grid,
                           std::span<const RecordedBand> masked = {});

}  // namespace chirpgrid::events
