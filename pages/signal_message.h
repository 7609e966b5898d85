// Signals as the API gives them, which is also what pages are drawn from.

#pragma once

#include <span>

#include "chirpgrid/v1/site_signals.pb.h"
#include "workunits/signals/catalogue.h"

namespace chirpgrid::pages {

void copy_signal(const SignalRow& row, v1::SiteSignal& out);
// It leaves total_rows at 0.
v1::SignalList signal_list(std::span<const SignalRow> rows);

}  // namespace chirpgrid::pages
