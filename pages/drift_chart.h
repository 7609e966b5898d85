#pragma once

#include <string_view>

#include "chirpgrid/v1/site_signals.pb.h"
#include "pages/html.h"
#include "pages/links.h"

namespace chirpgrid::pages {

// A card with a dot for each signal, by frequency and drift, in as many panels as keep the dots
// apart. The list has at least one. `shown` says which signals those are.
Html drift_chart(const v1::SignalList& list, std::string_view shown, const Links& links);

}  // namespace chirpgrid::pages
