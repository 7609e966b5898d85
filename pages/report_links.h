// The links within a report, and its pictures as data URLs.

#pragma once

#include <map>
#include <string>
#include <vector>

#include "chirpgrid/v1/overview.pb.h"
#include "pages/links.h"
#include "workunits/signals/events/event.h"

namespace chirpgrid::pages {

// What has pictures has a section to link to.
class ReportLinks final : public Links {
 public:
  std::string signal(uint64_t id) const override;
  std::string signal_waterfall(uint64_t id) const override;
  std::string recording(uint64_t id) const override;
  std::string recording_waterfall(uint64_t id, int panel, bool narrow) const override;
  std::string event(uint64_t id) const override;
  std::string event_waterfall(uint64_t id, int panel) const override;

  std::map<SignalId, SignalPictures> signals;
  std::map<RecordingId, v1::RecordingOverview> recordings;
  std::map<SignalId, std::vector<EventPanel>> events;
};

}  // namespace chirpgrid::pages
