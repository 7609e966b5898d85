// What the site knows of events. A private project's look like none at all, unless the operator
// asks. These are for Queue::kPictures, and throw Refusal.

#pragma once

#include <string>

#include "chirpgrid/v1/site_recordings.pb.h"
#include "server/web/visit.h"

namespace chirpgrid::server::web {

inline constexpr uint32_t kMaxEventsCounted = 1000;

v1::EventList answer_events(const Visit& visit, const v1::EventFilter& filter);
// If the visitor may not have more drawn just now, it has no panels.
v1::EventReport event_or_excuse(const Visit& visit);
v1::EventReport answer_event(const Visit& visit);
std::string event_png(const Visit& visit, const v1::PictureChoice& choice);

}  // namespace chirpgrid::server::web
