// A report: the pages of some recordings and events as one file, which needs no other and no
// JavaScript. Its size has a bound, and it says what it leaves out.

#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "chirpgrid/v1/site_recordings.pb.h"
#include "workunits/signals/coverage/coverage.h"
#include "workunits/signals/events/event.h"

namespace chirpgrid::pages {

struct ReportJob {
  Catalogue& catalogue;
  SignalQuery query;  // By power, with no limit.
  const WorkTally& work;
  std::vector<v1::SiteRecording> recordings{};  // Their signals are counted here.
  std::vector<Event> events{};
  std::set<std::string> unit_files{};  // The names of units that are of no recording.

  // These are asked only for what is shown. The first may throw InputError, whose text is then
  // shown in place of the pictures.
  std::function<v1::RecordingOverview(RecordingId)> overview{};
  std::function<std::map<SignalId, SignalPictures>(std::span<const SignalRow>)> draw_signals{};
  std::function<std::vector<std::vector<EventPanel>>(std::span<const Event>)> draw_events{};
};

// Throws std::invalid_argument unless it ends in .html, so that a slip overwrites no recording.
void check_report_name(const std::string& file);

std::string report_html(const ReportJob& job);

}  // namespace chirpgrid::pages
