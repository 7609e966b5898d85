// One signal's figures and plots.

#pragma once

#include <string>

#include "chirpgrid/v1/site_signals.pb.h"
#include "pages/html.h"
#include "pages/links.h"

namespace chirpgrid::pages {

std::string signal_title(const v1::SiteSignal& signal);
Html signal_tiles(const v1::SiteSignal& signal);
Html signal_facts(const v1::SiteSignal& signal, const Links& links);
Html waterfall_card(const v1::SiteSignal& signal, const v1::SignalPlots& plots, const Links& links);
// Its spectra and its shape, if it has them.
Html curve_cards(const v1::SignalPlots& plots);

}  // namespace chirpgrid::pages
