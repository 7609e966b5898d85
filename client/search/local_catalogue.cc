#include "client/search/local_catalogue.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/assert.h"
#include "common/text.h"
#include "workunits/analysis.h"
#include "workunits/intake/request.h"

namespace chirpgrid {
namespace {

// Few signals are wider. They are kept apart, so that the others can be found by their lower edge.
constexpr double kWidestNarrowHz = 16384;

Receiver receiver_of(const RecordingFacts& facts, const std::vector<Stream>& streams,
                     size_t index) {
  const Stream& stream = streams[index];
  // A recording's centre is that of its first segment, and a later one may be tuned elsewhere.
  const double first_center_hz = streams.at(index - stream.segment).center_frequency_hz;
  const double to_band_center_hz =
      facts.center_frequency_hz.value_or(first_center_hz) - first_center_hz;
  return {stream.center_frequency_hz, stream.sample_rate_hz, streams.back().channel > 0,
          stream.center_frequency_hz + to_band_center_hz};
}

}  // namespace

LocalCatalogue::LocalCatalogue(const std::filesystem::path& scratch_folder,
                               std::vector<FrequencyMask> masks)
    : masks_(std::move(masks)), signals_(scratch_folder) {}

RecordingId LocalCatalogue::add_recording(const RecordingFacts& facts,
                                          const std::vector<Stream>& streams) {
  const std::scoped_lock lock(mutex_);
  const RecordingId id{std::ssize(recordings_) + 1};
  recordings_[id] = {facts, streams};
  return id;
}

SearchId LocalCatalogue::add_search(RecordingId id, const SearchPlan& plan) {
  const std::scoped_lock lock(mutex_);
  const SearchedRecording& recording = recordings_.at(id);
  CoverageSurvey& survey = surveys_.emplace_back();
  for (size_t i = 0; i < recording.streams.size(); ++i) {
    survey.ask_for(static_cast<StreamId>(i), recording.streams[i], plan.selection);
  }
  const NamedSearch search{SearchId{std::ssize(surveys_)}, id, recording.facts.name,
                           std::string(kDefaultProject), plan.settings};
  work_.searches.push_back({{}, search, {selection_json(plan.selection)}, {}});
  return search.id;
}

void LocalCatalogue::note_wholly_read(SearchId id) {
  const std::scoped_lock lock(mutex_);
  work_.searches.at(number(id) - 1).search.wholly_added = true;
}

void LocalCatalogue::add_unit(const SearchedUnit& unit, std::optional<Source> source) {
  const ResultReader& reader = analysis_of(unit.settings).result_reader();
  std::vector<Hits> pieces = pieces_of(reader, unit);
  const UnitScope scope = scope_of(unit.settings);
  const bool is_full = reader.is_full(unit);
  const auto count_in = [&](UnitTally& units) {
    ++units.searched;
    units.full += is_full ? 1 : 0;
  };

  const std::scoped_lock lock(mutex_);
  count_in(work_.units);
  work_.max_drift_hz_per_s = std::max(work_.max_drift_hz_per_s, scope.depth.max_drift_hz_per_s);
  if (source) {
    const int64_t index = number(source->search) - 1;
    count_in(work_.searches.at(index).units);
    surveys_.at(index).add(static_cast<StreamId>(source->address.stream), unit, scope,
                           CoverageSurvey::Progress::kSearched);
    recordings_.at(source->recording).units.push_back({scan_unit_of(unit), source->address});
  }
  if (pieces.empty()) return;
  const UnitId id = unit.frame.unit;
  origins_[id] = {cleaned(unit.settings.name(), kMaxUnitNameBytes), source};
  if (!source) file_units_[id] = unit.settings;
  signals_.add_unit(id, source ? std::optional(source->recording) : std::nullopt, extent_of(unit),
                    std::move(pieces));
}

WorkTally LocalCatalogue::finish() {
  rows_ = signals_.link();
  std::ranges::sort(rows_, std::greater(), [](const LocalSignals::Found& row) {
    return std::pair(row.signal.power, row.id);
  });
  for (const LocalSignals::Found& row : rows_) {
    const std::optional<Source>& source = origins_.at(row.unit).source;
    if (!source) continue;
    SearchedRecording& recording = recordings_.at(source->recording);
    recording.strongest_first.push_back(&row);
    const bool is_narrow = row.signal.high_hz - row.signal.low_hz < kWidestNarrowHz;
    (is_narrow ? recording.narrow : recording.wide).push_back(&row);
  }
  for (auto& [id, recording] : recordings_) {
    std::ranges::sort(recording.narrow, {}, [](const auto* row) { return row->signal.low_hz; });
  }
  for (size_t i = 0; i < surveys_.size(); ++i) {
    static_cast<Coverage&>(work_.searches[i]) = surveys_[i].coverage();
  }
  work_.has_server = false;
  return work_;
}

UnflaggedSignal LocalCatalogue::row_of(const LocalSignals::Found& found) const {
  const UnitOrigin& origin = origins_.at(found.unit);
  UnflaggedSignal unflagged;
  SignalRow& row = unflagged.row;
  row.id = found.id;
  row.signal = found.signal;
  row.polarisation = found.signal.polarisation;
  row.project = kDefaultProject;
  row.unit_id = found.unit;
  row.unit = origin.name;
  unflagged.detection = found.detection;
  if (!origin.source) return unflagged;

  const SearchedRecording& recording = recordings_.at(origin.source->recording);
  const RecordingFacts& facts = recording.facts;
  row.recording_id = origin.source->recording;
  row.recording = facts.name;
  row.source = facts.source_name;
  row.cadence = facts.cadence;
  row.start = facts.start;
  row.frequency_is_offset = !facts.center_frequency_hz;
  row.right_ascension_hours = facts.right_ascension_hours;
  row.declination_degrees = facts.declination_degrees;
  const Stream& stream = recording.streams[origin.source->address.stream];
  if (!row.polarisation) row.polarisation = stream.polarisation;
  if (!stream.holds_spectra)
    unflagged.receiver = receiver_of(facts, recording.streams, origin.source->address.stream);
  unflagged.duration_s = facts.duration_s;
  unflagged.off_target = facts.off_target;
  return unflagged;
}

void LocalCatalogue::scan(const SignalQuery& query,
                          const std::function<bool(UnflaggedSignal&)>& visit) {
  CHIRPGRID_ASSERT(query.order == SignalOrder::kPower && !query.limit);
  if (query.recording) {
    for (const LocalSignals::Found* found : recordings_.at(*query.recording).strongest_first) {
      UnflaggedSignal row = row_of(*found);
      if (!visit(row)) return;
    }
    return;
  }
  for (const LocalSignals::Found& found : rows_) {
    UnflaggedSignal row = row_of(found);
    if (!visit(row)) return;
  }
}

std::vector<NumberedSignal> LocalCatalogue::signals_meeting(RecordingId id, double low_hz,
                                                            double high_hz) {
  const SearchedRecording& recording = recordings_.at(id);
  const auto low_edge = [](const LocalSignals::Found* row) { return row->signal.low_hz; };
  Rows near = recording.wide;
  near.insert(near.end(),
              std::ranges::lower_bound(recording.narrow, low_hz - kWidestNarrowHz, {}, low_edge),
              std::ranges::upper_bound(recording.narrow, high_hz, {}, low_edge));
  std::vector<NumberedSignal> meeting;
  for (const LocalSignals::Found* row : near) {
    if (row->signal.low_hz <= high_hz && row->signal.high_hz >= low_hz)
      meeting.push_back({row->id, row->signal});
  }
  return meeting;
}

std::vector<NumberedSignal> LocalCatalogue::strongest_of(RecordingId id, int count) {
  std::vector<NumberedSignal> strongest;
  for (const LocalSignals::Found* row : recordings_.at(id).strongest_first) {
    if (std::ssize(strongest) == count) break;
    strongest.push_back({row->id, row->signal});
  }
  return strongest;
}

RecordedBand LocalCatalogue::band_of_recording(RecordingId id) {
  RecordedBand band{INFINITY, -INFINITY};
  for (const Stream& stream : recordings_.at(id).streams) {
    band.low_hz = std::min(band.low_hz, stream.center_frequency_hz - stream.sample_rate_hz / 2);
    band.high_hz = std::max(band.high_hz, stream.center_frequency_hz + stream.sample_rate_hz / 2);
  }
  return band;
}

std::vector<OffTargetScan> LocalCatalogue::off_target_scans(ProjectId /*id*/) {
  std::vector<OffTargetScan> scans;
  for (const auto& [id, recording] : recordings_) {
    const RecordingFacts& facts = recording.facts;
    if (facts.off_target)
      scans.push_back({id, facts.start, facts.duration_s, !facts.center_frequency_hz});
  }
  return scans;
}

}  // namespace chirpgrid
