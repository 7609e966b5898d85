// gpuserver recording report: a recording's page as one file, with its events, labels and notes.

#include "server/commands/report_command.h"

#include <fmt/core.h>

#include "common/cli/command_line.h"
#include "common/files.h"
#include "common/text.h"
#include "pages/report_file.h"
#include "server/commands/recording_reports.h"
#include "server/signals/catalogue.h"
#include "server/signals/events.h"
#include "server/signals/tally.h"
#include "server/store/recordings/overviews.h"
#include "server/web/recording_answers.h"
#include "workunits/input_error.h"

namespace chirpgrid::server {
namespace {

std::string stored_report(const store::DataFolder& folder, const std::string& recording) {
  sqlite::Database db = folder.open();
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  const store::RecordingRow row = chosen_recording(db, recording);
  EventQuery query;
  query.recording = row.id;
  const WorkTally work = tally_work(db, query);
  store::StoredCatalogue catalogue(db);
  pages::ReportJob job{catalogue, query, work, {web::stored_recording_message(db, row)}};
  if (!row.cadence.empty()) job.events = list_events(db, folder, query);
  job.overview = [&](RecordingId id) {
    v1::RecordingOverview overview = store::overview_of(db, id);
    if (overview.pictures().empty()) throw InputError(std::string(web::kNoOverview));
    return overview;
  };
  job.draw_signals = [&](std::span<const SignalRow> rows) {
    std::map<SignalId, SignalPictures> pictures;
    for (const SignalRow& one : rows) pictures[one.id] = draw_signal(db, folder, one.id).value();
    return pictures;
  };
  job.draw_events = [&](std::span<const Event> events) {
    std::vector<std::vector<EventPanel>> panels;
    for (const Event& event : events) panels.push_back(draw_event(db, folder, event));
    return panels;
  };
  return pages::report_html(job);
}

}  // namespace

void add_report_action(CLI::App& recording_command, const ChosenFolder& folder) {
  struct Flags {
    std::string recording;
    std::string file;
  };
  const auto flags = std::make_shared<Flags>();
  CLI::App& report = add_command(recording_command, "report",
                                 "Write its page as one file, with its events and labels",
                                 "recording report 7 -o pass.html");
  report.add_option("recording", flags->recording, "Its id or name")->required();
  report.add_option("-o,--output", flags->file, "The file")
      ->required()
      ->check(accepted_by(pages::check_report_name))
      ->type_name("OUT.html");
  report.callback([flags, folder] {
    write_file_atomically(flags->file, stored_report(folder(), flags->recording));
    fmt::print("Wrote the report to {}.\n", printable(flags->file));
  });
}

}  // namespace chirpgrid::server
