// Reading a view's part of a recording onto a canvas.

#pragma once

#include "workunits/overview/canvas.h"
#include "workunits/overview/views.h"
#include "workunits/recordings/recording.h"

namespace chirpgrid::overview {

struct Painted {
  double channel_hz = 0;  // Of its longest stream.
  double read_share = 1;
};

// Each row reads about `share` of its time, and at least one spectrum.
Painted paint_voltages(Recording& recording, const View& view, double share, Canvas& canvas);

// A filterbank's waterfall has at least this many rows, if it has that many spectra.
inline constexpr int64_t kFewestFilterbankRows = 16;
Painted paint_filterbank(const Recording& recording, const View& view, double share,
                         Canvas& canvas);

}  // namespace chirpgrid::overview
