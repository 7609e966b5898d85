#include "pages/report_links.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

namespace chirpgrid::pages {
namespace {

std::string png_url(const std::string& png) {
  return "data:image/png;base64," + absl::Base64Escape(png);
}

template <class Id, class Pictures>
std::string anchor(std::string_view kind, const std::map<Id, Pictures>& shown, uint64_t id) {
  return shown.contains(static_cast<Id>(id)) ? fmt::format("#{}-{}", kind, id) : "";
}

}  // namespace

std::string ReportLinks::signal(uint64_t id) const { return anchor("signal", signals, id); }

std::string ReportLinks::signal_waterfall(uint64_t id) const {
  return png_url(signals.at(static_cast<SignalId>(id)).png);
}

std::string ReportLinks::recording(uint64_t id) const {
  return anchor("recording", recordings, id);
}

std::string ReportLinks::recording_waterfall(uint64_t id, int panel, bool narrow) const {
  const auto& picture = recordings.at(static_cast<RecordingId>(id)).pictures(panel);
  return png_url(narrow ? picture.narrow_png() : picture.png());
}

std::string ReportLinks::event(uint64_t id) const { return anchor("event", events, id); }

std::string ReportLinks::event_waterfall(uint64_t id, int panel) const {
  return png_url(events.at(static_cast<SignalId>(id)).at(panel).png);
}

}  // namespace chirpgrid::pages
