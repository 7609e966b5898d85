// From a cleaned window to what is stored of a unit.

#pragma once

#include <string>

#include "chirpgrid/v1/cleaning.pb.h"
#include "workunits/tones/filterbank/layout.h"
#include "workunits/tones/filterbank/window.h"

namespace chirpgrid::tones::filterbank {

inline BinRange bins_in_window(SampleRange channels, const UnitCut& cut) {
  return {static_cast<int>(channels.first - cut.window.first),
          static_cast<int>(channels.end() - cut.window.first)};
}

// As SPECTRA_POWER_UINT8. Rounding would shift the mean of powers that have few values, so those
// need `dither`.
std::string encode_rows(const Window& window, BinRange bins, bool dither);

// A serialised v1::RecordedPowers, or nothing if cleaning changed none of these bins.
std::string encode_originals(const Window& window, BinRange bins);

v1::Cleaning describe_cleaning(const Window& window, const SpectraLayout& layout,
                               const UnitCut& cut);

}  // namespace chirpgrid::tones::filterbank
