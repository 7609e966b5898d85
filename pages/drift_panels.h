// Which recordings can share a chart of frequency against drift.
//
// On one axis from 137 MHz to 8.4 GHz, all of a recording's signals would be one dot. So each
// recording starts with a panel of its own, and neighbours are joined while their dots stay apart.

#pragma once

#include <vector>

#include "chirpgrid/v1/site_signals.pb.h"

namespace chirpgrid::pages {

struct DriftRange {
  double low = 0;
  double high = 0;
};

struct DriftPanel {
  std::vector<const v1::SiteSignal*> signals;  // At least one.
  DriftRange hz;                               // These two have a margin around the signals.
  DriftRange hz_per_s;
};

// By rising frequency. Offsets from an unknown centre come last, in panels of their own.
std::vector<DriftPanel> drift_panels(const v1::SignalList& list);

}  // namespace chirpgrid::pages
