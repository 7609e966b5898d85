// A recording's page, on the site and in a report.

#pragma once

#include <span>
#include <string>

#include "chirpgrid/v1/site_recordings.pb.h"
#include "pages/html.h"
#include "pages/links.h"

namespace chirpgrid::pages {

struct PlottedSignal {
  v1::SiteSignal signal;
  v1::SignalPlots plots;
};

// For under its name: the source, the date, and its part in a cadence.
Html recording_lead(const v1::SiteRecording& recording);

// All that follows the heading. `why_no_panels` is shown if it has none.
Html recording_content(const v1::RecordingReport& report, std::span<const PlottedSignal> top,
                       std::string_view why_no_panels, const Links& links);
// The last part of that, which also serves for units that are of no recording.
Html signal_sections(const v1::RecordingReport& report, std::span<const PlottedSignal> top,
                     const Links& links);

// With a link to each. A count of `counted_to` signals stands for at least so many.
Html recording_table(const v1::RecordingList& list, uint64_t counted_to, const Links& links);

}  // namespace chirpgrid::pages
