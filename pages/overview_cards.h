#pragma once

#include <set>

#include "chirpgrid/v1/site_recordings.pb.h"
#include "pages/html.h"
#include "pages/links.h"

namespace chirpgrid::pages {

// The waterfall and spectrum of each of the recording's panels, with its signals and what its
// searches could not see. The signals in `numbered` have their ids beside them.
Html overview_cards(const v1::RecordingReport& report, const std::set<uint64_t>& numbered,
                    const Links& links);

}  // namespace chirpgrid::pages
