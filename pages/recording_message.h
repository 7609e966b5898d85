// Recordings, searches and events as the API gives them, which is also what pages are drawn from.

#pragma once

#include <span>

#include "chirpgrid/v1/site_recordings.pb.h"
#include "workunits/signals/coverage/coverage.h"
#include "workunits/signals/events/event.h"

namespace chirpgrid::pages {

// It lacks its project and the count of its signals.
v1::SiteRecording recording_message(RecordingId id, const RecordingFacts& facts,
                                    std::span<const Stream> streams);
v1::SiteSearch search_message(const SearchCoverage& coverage, const v1::SiteRecording& recording);
// Without what its units tell.
v1::SiteSearch search_outline(const NamedSearch& search, const std::vector<std::string>& ranges,
                              const v1::SiteRecording& recording);

v1::SiteEvent event_message(const Event& event);
v1::EventReport event_report(const Event& event, std::span<const EventPanel> panels);

}  // namespace chirpgrid::pages
