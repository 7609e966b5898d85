#include "server/web/recording_answers.h"

#include <fmt/core.h>

#include <algorithm>

#include "pages/recording_message.h"
#include "pages/signal_choice.h"
#include "pages/signal_message.h"
#include "server/base/refusal.h"
#include "server/store/recordings/overviews.h"
#include "server/store/recordings/searches.h"
#include "server/store/site/site_recordings.h"
#include "server/store/work/projects.h"
#include "server/web/signal_answers.h"
#include "workunits/signals/coverage/reports.h"

namespace chirpgrid::server::web {
namespace {

constexpr uint32_t kDefaultRecordingRows = 100;
constexpr uint32_t kMaxRecordingRows = 1000;
constexpr int64_t kMostCountedOfOne = 1'000'000;
constexpr size_t kSignalsOfARecording = 200;
constexpr size_t kPlottedOfARecording = 4;  // So two pages fit in a visitor's share of drawings.

store::RecordingRow visible_recording(const Visit& visit) {
  std::optional<store::RecordingRow> row = store::find_recording(visit.db, RecordingId{visit.id});
  if (!row || std::ranges::count(chosen_projects(visit, ""), row->project) == 0) {
    throw Refusal(Refusal::Kind::kNotFound,
                  fmt::format("there is no public recording {}", visit.id));
  }
  return *std::move(row);
}

SignalQuery query_of_recording(RecordingId id) {
  SignalQuery query;
  query.recording = id;
  return query;
}

v1::SiteRecording counted_recording(sqlite::Database& db, const store::RecordingRow& row,
                                    int64_t enough) {
  v1::SiteRecording recording = stored_recording_message(db, row);
  recording.set_signals(count_signals(db, query_of_recording(row.id), enough));
  return recording;
}

pages::SignalChoice strongest_and_labelled(sqlite::Database& db, RecordingId id) {
  SignalQuery query = query_of_recording(id);
  query.limit = kSignalsOfARecording;
  const std::vector<SignalRow> strongest = list_signals(db, query);
  pages::SignalChoice choice;
  for (const SignalRow& row : strongest) choice.add(row);
  if (strongest.size() < kSignalsOfARecording) return choice;
  query.labels = {Label::kCandidate, Label::kInterference, Label::kKnownSource};
  query.power.most = strongest.back().signal.power;
  for (const SignalRow& row : list_signals(db, query)) {
    if (std::ranges::count(strongest, row.id, &SignalRow::id) == 0) choice.add(row);
  }
  return choice;
}

// One with too many units to read has only its settings and ranges.
void add_searches(sqlite::Database& db, RecordingId id, v1::RecordingReport& report) {
  const WorkTally work = tally_work(db, query_of_recording(id), kMostUnitsReadForAPage);
  for (const NamedSearch& search : store::searches_of(db, id)) {
    const auto read = std::ranges::find(work.searches, search.id,
                                        [](const SearchCoverage& one) { return one.search.id; });
    *report.add_searches() =
        read != work.searches.end()
            ? pages::search_message(*read, report.recording())
            : pages::search_outline(search, store::ranges_of_search(db, search.id),
                                    report.recording());
  }
  for (const std::string& caveat : caveats(work)) report.add_caveats(caveat);
}

}  // namespace

v1::SiteRecording stored_recording_message(sqlite::Database& db, const store::RecordingRow& row) {
  std::vector<Stream> streams;
  for (const auto& [id, stream] : store::streams_of(db, row.id)) streams.push_back(stream);
  v1::SiteRecording recording = pages::recording_message(row.id, row, streams);
  for (const Project& project : store::all_projects(db)) {
    if (project.id == row.project) recording.set_project(project.name);
  }
  return recording;
}

v1::RecordingList answer_recordings(const Visit& visit, const v1::RecordingFilter& filter) {
  if (filter.limit() > kMaxRecordingRows)
    throw Refusal(Refusal::Kind::kInvalid, "limit must be at most 1000");
  const std::vector<ProjectId> projects = chosen_projects(visit, filter.project());
  const uint32_t limit = filter.limit() == 0 ? kDefaultRecordingRows : filter.limit();
  v1::RecordingList list;
  for (const RecordingId id : store::page_of_recordings(visit.db, projects, filter.offset(), limit))
    *list.add_recordings() = counted_recording(
        visit.db, store::find_recording(visit.db, id).value(), kMaxSignalsCounted);
  list.set_total_rows(store::count_recordings(visit.db, projects));
  return list;
}

RecordingAndTop recording_and_top(const Visit& visit) {
  const store::RecordingRow row = visible_recording(visit);
  v1::RecordingReport report;
  *report.mutable_recording() = counted_recording(visit.db, row, kMostCountedOfOne);
  const v1::RecordingOverview overview = store::overview_of(visit.db, row.id);
  for (const auto& picture : overview.pictures()) *report.add_panels() = picture.panel();
  add_searches(visit.db, row.id, report);
  const pages::SignalChoice choice = strongest_and_labelled(visit.db, row.id);
  for (const SignalRow& signal : choice.listed(kSignalsOfARecording, kPlottedOfARecording))
    pages::copy_signal(signal, *report.add_signals());
  return {std::move(report), choice.top(kPlottedOfARecording)};
}

v1::RecordingReport answer_recording(const Visit& visit) { return recording_and_top(visit).report; }

std::string recording_png(const Visit& visit, const v1::PictureChoice& choice) {
  const v1::RecordingOverview overview = store::overview_of(visit.db, visible_recording(visit).id);
  if (std::cmp_greater_equal(choice.panel(), overview.pictures_size())) {
    throw Refusal(Refusal::Kind::kNotFound,
                  fmt::format("recording {} has no panel {}", visit.id, choice.panel()));
  }
  const auto& picture = overview.pictures(static_cast<int>(choice.panel()));
  return choice.narrow() ? picture.narrow_png() : picture.png();
}

}  // namespace chirpgrid::server::web
