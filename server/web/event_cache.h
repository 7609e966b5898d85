#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/web/cache.h"
#include "workunits/signals/events/event.h"

namespace chirpgrid::server::web {

// Events are measured in their scans' samples, which costs as much as drawing, so they are kept.
// For Queue::kPictures alone.
struct EventCache {
  static constexpr size_t kBytes = size_t{32} << 20;
  using Events = std::shared_ptr<const std::vector<Event>>;

  // Any write may change an event. So an answer lasts while there is none, or else for a moment.
  Cache<Events> until_a_write{kBytes, std::chrono::hours(1)};
  Cache<Events> recent{kBytes, Seconds(3)};
  Cache<std::shared_ptr<const std::vector<EventPanel>>> panels{kBytes, std::chrono::hours(24)};
};

}  // namespace chirpgrid::server::web
