#include "workunits/signals/coverage/coverage.h"

#include <cmath>
#include <map>

#include "chirpgrid/v1/cleaning.pb.h"
#include "server/base/policy.h"
#include "server/store/recordings/recordings.h"
#include "workunits/dsp/filters/band_filter.h"
#include "workunits/intake/stored_json.h"
#include "workunits/seti/exact/detection.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid::server {
namespace {

// A stream loses half the filter's length at each end, and up to two frames to rounding.
constexpr int kFramesLostAtAnEnd = kFilterFrames / 2 + 2;

Patch with_filter_ends(Patch unit, double band_rate_hz) {
  unit.first_s -= kFramesLostAtAnEnd / band_rate_hz;
  unit.last_s += kFramesLostAtAnEnd / band_rate_hz;
  return unit;
}

Patch selected_patch(const Stream& stream, const Selection& selection) {
  const Patch all{stream.low_hz(), stream.high_hz(), stream.start_s,
                  stream.start_s + stream.duration_s()};
  return overlap_of(all,
                    {selection.low_hz.value_or(all.low_hz), selection.high_hz.value_or(all.high_hz),
                     selection.from_s.value_or(all.first_s), selection.to_s.value_or(all.last_s)});
}

struct StreamCovers {
  std::vector<Patch> asked;
  std::vector<Cover> in_units;
  std::vector<Cover> in_the_end;
  std::vector<Cover> searched;
};

// To a millionth, so that rounding at the seams of bands cannot keep a whole search under 1.
double share_of(const std::map<StreamId, StreamCovers>& streams,
                std::vector<Cover> StreamCovers::*covers) {
  double asked_hz_s = 0;
  double covered_hz_s = 0;
  for (const auto& [id, stream] : streams) {
    std::vector<Cover> everything;
    for (const Patch& patch : stream.asked) everything.push_back({patch});
    asked_hz_s += covered_area_hz_s(stream.asked, everything);
    covered_hz_s += covered_area_hz_s(stream.asked, stream.*covers);
  }
  return asked_hz_s > 0 ? std::round(1e6 * covered_hz_s / asked_hz_s) / 1e6 : 0;
}

class FullnessJudge {
 public:
  // Whether a row of cells holds all the detections that it may, so that weaker ones were dropped.
  bool is_full(const v1::Unit& unit, const v1::Result& result) {
    const uint32_t most = unit.narrowband().max_signals();
    if (static_cast<uint32_t>(result.detections_size()) < most) return false;
    const Plan& plan = plan_like(unit);
    std::map<uint32_t, uint32_t> by_row;
    return std::ranges::any_of(result.detections(), [&](const v1::Detection& detection) {
      return ++by_row[plan.cells.row_of(cell_of(plan, detection))] >= most;
    });
  }

 private:
  // A plan is slow to make, and its rows are the same in every band and slot.
  const Plan& plan_like(const v1::Unit& unit) {
    const std::tuple key(unit.narrowband().SerializeAsString(), unit.samples().count(),
                         unit.band().sample_rate_hz());
    auto found = plans_.find(key);
    if (found == plans_.end()) found = plans_.emplace(key, make_plan(unit)).first;
    return found->second;
  }

  std::map<std::tuple<std::string, uint32_t, double>, Plan> plans_;
};

class CoverageSurvey {
 public:
  CoverageSurvey(sqlite::Database& db, const store::NamedSearch& search)
      : settings_(parse_settings(search.settings)) {
    coverage_.search = search;
    coverage_.ranges = store::ranges_of_search(db, search.id);
    const std::map<StreamId, Stream> streams = store::streams_of(db, search.recording);
    for (const std::string& range : coverage_.ranges) {
      const Selection selection = parse_selection(range);
      for (const auto& [id, stream] : streams) {
        streams_[id].asked.push_back(selected_patch(stream, selection));
      }
    }
  }

  void add(const store::WorkedUnit& row) {
    coverage_.units.count(row.state, 1);
    coverage_.units.unconfirmed += row.is_unconfirmed ? 1 : 0;
    v1::Unit unit;
    v1::Cleaning cleaning;
    v1::Result result;
    if (!unit.ParseFromString(row.settings) || !cleaning.ParseFromString(row.cleaning) ||
        !result.ParseFromString(row.records) || !(unit.band().sample_rate_hz() > 0)) {
      return;
    }
    keep_shallowest(coverage_.depth, depth_of(unit, settings_));
    coverage_.max_drift_hz_per_s =
        std::max(coverage_.max_drift_hz_per_s, drift_limit_hz_per_s(unit));
    coverage_.units.full += fullness_.is_full(unit, result) ? 1 : 0;
    add_patches(row, unit.band().sample_rate_hz(), cleaning);
  }

  SearchCoverage finish() {
    coverage_.share_in_units = share_of(streams_, &StreamCovers::in_units);
    coverage_.final_share = share_of(streams_, &StreamCovers::in_the_end);
    coverage_.searched_share = share_of(streams_, &StreamCovers::searched);
    coverage_.blinded = join_patches(coverage_.blinded);
    return std::move(coverage_);
  }

 private:
  void add_patches(const store::WorkedUnit& row, double rate_hz, const v1::Cleaning& cleaning) {
    const store::RecordingUnit& place = row.place;
    const Patch held{place.low_hz, place.high_hz, place.start_s, place.start_s + place.duration_s};
    const Cover seen{with_filter_ends(held, rate_hz),
                     std::clamp(1 - cleaning.blinded_share(), 0.0, 1.0)};
    StreamCovers& stream = streams_[place.stream];
    stream.in_units.push_back({seen.patch});
    if (row.state != UnitState::kCancelled) stream.in_the_end.push_back(seen);
    if (row.state == UnitState::kDone) stream.searched.push_back(seen);
    for (const v1::BlindRange& range : cleaning.blinded()) {
      coverage_.blinded.push_back(
          overlap_of(held, {range.low_hz(), range.high_hz(), place.start_s + range.first_s(),
                            place.start_s + range.last_s()}));
    }
  }

  SearchSettings settings_;
  SearchCoverage coverage_;
  std::map<StreamId, StreamCovers> streams_;
  FullnessJudge fullness_;
};

}  // namespace

void UnitTally::count(UnitState state, int64_t units) {
  switch (state) {
    case UnitState::kQueued:
    case UnitState::kLeased:
    case UnitState::kChecking:
      waiting += units;
      break;
    case UnitState::kDone:
      searched += units;
      break;
    case UnitState::kParked:
      parked += units;
      break;
    case UnitState::kCancelled:
      cancelled += units;
      break;
    case UnitState::kRemoved:
      break;
  }
}

Coverage planned_coverage(const SearchPlan& plan) {
  Coverage coverage;
  std::map<StreamId, StreamCovers> streams;
  for (const StreamLayout& layout : plan.layout.streams) {
    StreamCovers& stream = streams[StreamId{std::ssize(streams)}];
    stream.asked = {selected_patch(layout.stream, plan.selection)};
    if (layout.units() == 0) continue;
    const v1::Unit unit = layout.blank_unit(0);
    keep_shallowest(coverage.depth, depth_of(unit, plan.settings));
    coverage.max_drift_hz_per_s = std::max(coverage.max_drift_hz_per_s, drift_limit_hz_per_s(unit));
    // A layout leaves no gaps between its bands, nor between its slots.
    const UnitPlace first = layout.place(0, 0);
    const UnitPlace last = layout.place(layout.bands - 1, layout.slots - 1);
    stream.in_units = {{with_filter_ends(
        {first.usable.low_hz, last.usable.high_hz, first.start_s, last.start_s + last.duration_s},
        layout.band_rate_hz())}};
  }
  coverage.share_in_units = share_of(streams, &StreamCovers::in_units);
  coverage.final_share = coverage.share_in_units;
  return coverage;
}

SearchCoverage coverage_of(sqlite::Database& db, const store::NamedSearch& search) {
  CoverageSurvey survey(db, search);
  store::for_each_unit_of_search(db, search.id, Policy{}.probation_replicas,
                                 [&](const store::WorkedUnit& unit) { survey.add(unit); });
  return survey.finish();
}

}  // namespace chirpgrid::server
