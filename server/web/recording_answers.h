// What the site knows of recordings. A private project's look like none at all, unless the operator
// asks. Those that take a visit throw Refusal.

#pragma once

#include <string>
#include <vector>

#include "chirpgrid/v1/site_recordings.pb.h"
#include "server/store/recordings/recordings.h"
#include "server/web/visit.h"

namespace chirpgrid::server::web {

inline constexpr std::string_view kNoOverview =
    "No picture of it is stored. The operator makes one by adding its file again.";

// Without the count of its signals.
v1::SiteRecording stored_recording_message(sqlite::Database& db, const store::RecordingRow& row);

v1::RecordingList answer_recordings(const Visit& visit, const v1::RecordingFilter& filter);

struct RecordingAndTop {
  v1::RecordingReport report;
  std::vector<SignalRow> top;  // The signals that its page plots.
};
RecordingAndTop recording_and_top(const Visit& visit);
v1::RecordingReport answer_recording(const Visit& visit);
std::string recording_png(const Visit& visit, const v1::PictureChoice& choice);

}  // namespace chirpgrid::server::web
