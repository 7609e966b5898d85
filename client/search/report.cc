#include "client/search/report.h"

#include <fmt/core.h>

#include "client/search/output.h"
#include "common/text.h"
#include "pages/recording_message.h"
#include "pages/report_file.h"
#include "workunits/input_error.h"
#include "workunits/overview/overview.h"
#include "workunits/signals/pictures/pass.h"

namespace chirpgrid {
namespace {

using SignalsByUnit = std::map<UnitId, std::vector<UnflaggedSignal>>;

// Only the catalogue's own rows say which detection a signal is drawn from.
SignalsByUnit by_unit(std::span<const SignalRow> rows, Catalogue& catalogue) {
  SignalsByUnit signals;
  catalogue.scan({}, [&](UnflaggedSignal& signal) {
    if (std::ranges::count(rows, signal.row.id, &SignalRow::id) > 0)
      signals[signal.row.unit_id].push_back(signal);
    return true;
  });
  return signals;
}

void widen_to_passes(std::span<const SignalRow> rows, Catalogue& catalogue, ScanArchive& scans,
                     std::map<SignalId, SignalPictures>& pictures) {
  std::vector<DrawnSignal> drawn;
  for (const SignalRow& row : rows) drawn.push_back({&row, &pictures.at(row.id)});
  try {
    show_whole_passes(catalogue, scans, drawn);
  } catch (const InputError& error) {
    tell("gpuclient",
         fmt::format("warning: a waterfall shows only part of its pass: {}", error.what()));
  }
}

}  // namespace

void SearchReport::note_recording(RecordingId id, const SearchInput& input,
                                  std::span<const Stream> streams) {
  const std::scoped_lock lock(mutex_);
  recordings_[id] = {&input, {streams.begin(), streams.end()}};
}

void SearchReport::note_unit(const SearchedUnit& unit, const UnitAddress& address) {
  const bool has_detections =
      !detections_of(analysis_of(unit.settings).result_reader(), unit).empty();
  const std::scoped_lock lock(mutex_);
  if (!address.input->plan) unit_files_.insert(address.input->path.filename());
  if (has_detections) units_[unit.frame.unit] = {unit, address};
}

std::map<SignalId, SignalPictures> SearchReport::draw(std::span<const SignalRow> rows,
                                                      Catalogue& catalogue, ScanArchive& scans,
                                                      const UnitRemaker& remaker) const {
  const SignalsByUnit signals = by_unit(rows, catalogue);
  std::map<SignalId, SignalPictures> pictures;
  const auto draw_unit = [&](UnitId id, const v1::Unit& made, const std::string& recorded) {
    SignalToDraw source{{}, units_.at(id).unit, 0, !recorded.empty(), recorded};
    // Of a filterbank, only what cleaning changed is recorded.
    if (recorded.empty() || made.samples().encoding() == v1::Samples::SPECTRA_POWER_UINT8)
      source.unit.settings.mutable_samples()->set_data(made.samples().data());
    for (const UnflaggedSignal& signal : signals.at(id)) {
      source.signal = signal.row.signal;
      source.detection = signal.detection;
      pictures[signal.row.id] = analysis_of(made).result_reader().draw(source);
    }
  };
  std::map<const SearchInput*, std::vector<UnitId>> by_input;
  for (const auto& [id, own] : signals) by_input[units_.at(id).address.input].push_back(id);
  for (const auto& entry : by_input) {
    const std::vector<UnitId>& ids = entry.second;
    std::string problem = "Its unit could not be made again.";
    try {
      std::vector<UnitAddress> addresses;
      for (const UnitId id : ids) addresses.push_back(units_.at(id).address);
      if (entry.first->plan) {
        remaker.remake(addresses, [&](size_t i, const SplitUnit& made) {
          draw_unit(ids[i], made.unit, made.recorded);
        });
      } else {
        draw_unit(ids.front(), reread_unit(*entry.first), "");
      }
    } catch (const InputError& error) {
      problem = error.what();
    }
    for (const UnitId id : ids) {
      for (const UnflaggedSignal& signal : signals.at(id)) {
        if (!pictures.contains(signal.row.id))
          pictures[signal.row.id].plots.set_why_missing(problem);
      }
    }
  }
  widen_to_passes(rows, catalogue, scans, pictures);
  return pictures;
}

void SearchReport::write(const std::string& file, const Findings& findings,
                         const UnitRemaker& remaker) const {
  pages::ReportJob job{findings.catalogue, {}, findings.work};
  job.events.assign(findings.events.begin(), findings.events.end());
  job.unit_files = unit_files_;
  for (const auto& [id, noted] : recordings_) {
    job.recordings.push_back(
        pages::recording_message(id, findings.catalogue.recording(id), noted.streams));
  }
  job.overview = [&](RecordingId id) {
    const SearchInput& input = *recordings_.at(id).input;
    return measure_overview(*reopen_recording(input, remaker.reading), input.plan->selection);
  };
  job.draw_signals = [&](std::span<const SignalRow> rows) {
    return draw(rows, findings.catalogue, findings.scans, remaker);
  };
  job.draw_events = [&](std::span<const Event> events) {
    return draw_events(findings.scans, events);
  };
  save_uninterrupted(file, pages::report_html(job));
  fmt::print(stderr, "Wrote the report to {}.\n", printable(file));
}

}  // namespace chirpgrid
