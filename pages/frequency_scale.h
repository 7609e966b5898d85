// Sky frequencies on an axis and in words, for a band of any width.

#pragma once

#include <string>

#include "pages/charts.h"

namespace chirpgrid::pages {

// Its values are hertz. Its labels are sky frequencies, or offsets from a round one where those
// would take too many digits.
Axis band_axis(double low_hz, double high_hz, bool is_offset);

// Such as "14.029 to 14.077 MHz", with enough digits to tell the ends apart.
std::string band_text(double low_hz, double high_hz);
// Such as "2.79 Hz" or "48 kHz".
std::string width_text(double hertz);

}  // namespace chirpgrid::pages
