// An event's page, on the site and in a report.

#pragma once

#include <string>

#include "chirpgrid/v1/site_recordings.pb.h"
#include "pages/html.h"
#include "pages/links.h"

namespace chirpgrid::pages {

std::string event_title(const v1::SiteEvent& event);
// For under its title: the source and the cadence.
Html event_lead(const v1::SiteEvent& event, const Links& links);
// All that follows the heading. `why_no_panels` is shown if it has none.
Html event_content(const v1::EventReport& report, std::string_view why_no_panels,
                   const Links& links);

// With a link to each.
Html event_table(const v1::EventList& list, const Links& links);

}  // namespace chirpgrid::pages
