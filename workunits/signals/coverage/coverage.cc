#include "workunits/signals/coverage/coverage.h"

#include <algorithm>
#include <cmath>

#include "workunits/dsp/filters/band_filter.h"

namespace chirpgrid {
namespace {

// A stream loses half the filter's length at each end, and up to two frames to rounding.
constexpr int kFramesLostAtAnEnd = kFilterFrames / 2 + 2;

// A unit of spectra has no filter, or else lies on bands whose own units count these ends.
Patch with_filter_ends(Patch unit, const v1::Unit& settings) {
  if (holds_spectra(settings)) return unit;
  const double band_rate_hz = settings.band().sample_rate_hz();
  unit.first_s -= kFramesLostAtAnEnd / band_rate_hz;
  unit.last_s += kFramesLostAtAnEnd / band_rate_hz;
  return unit;
}

double shallowness(const SearchDepth& depth) {
  return depth.weakest_cn0_db_hz.value_or(-depth.longest_fft_s);
}

void join_depth(const SearchDepth& later, SearchDepth& depth) {
  if (later.weakest_cn0_db_hz) {
    depth.weakest_cn0_db_hz =
        std::min(*later.weakest_cn0_db_hz, depth.weakest_cn0_db_hz.value_or(INFINITY));
  }
  if (depth.summed_s) return;
  depth.summed_s = later.summed_s;
  depth.sum_threshold = later.sum_threshold;
}

}  // namespace

bool WorkTally::leaves_something_out() const {
  return units.searched < units.total() || units.full > 0 ||
         std::ranges::any_of(searches, &SearchCoverage::leaves_something_out);
}

void CoverageSurvey::ask_for(StreamId id, const Stream& stream, const Selection& selection) {
  const Patch all{stream.low_hz(), stream.high_hz(), stream.start_s,
                  stream.start_s + stream.duration_s()};
  const StreamKey key = keys_[id] = {stream.channel, stream.segment, stream.polarisation};
  streams_[key].asked.push_back(overlap_of(
      all, {selection.low_hz.value_or(all.low_hz), selection.high_hz.value_or(all.high_hz),
            selection.from_s.value_or(all.first_s), selection.to_s.value_or(all.last_s)}));
}

void CoverageSurvey::add(StreamId stream, const SearchedUnit& unit, const UnitScope& scope,
                         Progress progress) {
  const SearchDepth& depth = scope.depth;
  SearchDepth& shallowest = depths_.try_emplace(scope.analysis, depth).first->second;
  if (shallowness(depth) > shallowness(shallowest)) shallowest = depth;
  coverage_.max_drift_hz_per_s = std::max(coverage_.max_drift_hz_per_s, depth.max_drift_hz_per_s);

  const UnitFrame& frame = unit.frame;
  const Patch held{frame.low_hz, frame.high_hz, frame.start_s, frame.start_s + frame.duration_s};
  const WeightedPatch seen{with_filter_ends(held, unit.settings),
                           std::clamp(1 - unit.cleaning.blinded_share(), 0.0, 1.0)};
  const auto [channel, segment, polarisation] = keys_.at(stream);
  for (int i = 0; i < scope.polarisations; ++i) {
    AnalysisCovers& covers =
        streams_[{channel, segment, polarisation + i}].by_analysis[scope.analysis];
    covers.in_units.push_back({seen.patch});
    if (progress != Progress::kCancelled) covers.in_the_end.push_back(seen);
    if (progress == Progress::kSearched) covers.searched.push_back(seen);
  }
  for (const v1::BlindRange& range : unit.cleaning.blinded()) {
    coverage_.blinded.push_back(
        overlap_of(held, {range.low_hz(), range.high_hz(), frame.start_s + range.first_s(),
                          frame.start_s + range.last_s()}));
  }
}

double CoverageSurvey::StreamCovers::covered_hz_s(ptrdiff_t analysis,
                                                  Covers AnalysisCovers::*covers) const {
  const auto own = by_analysis.find(analysis);
  const AnalysisCovers none;
  const AnalysisCovers& its = own == by_analysis.end() ? none : own->second;
  const double own_hz_s = covered_area_hz_s(asked, its.*covers);
  Covers with_earlier;
  for (const auto& [other, theirs] : by_analysis) {
    if (other >= analysis) break;
    with_earlier.insert(with_earlier.end(), (theirs.*covers).begin(), (theirs.*covers).end());
  }
  if (with_earlier.empty()) return own_hz_s;
  // The earlier analyses add only what they cover beyond its units.
  with_earlier.insert(with_earlier.end(), its.in_units.begin(), its.in_units.end());
  return own_hz_s + covered_area_hz_s(asked, with_earlier) - covered_area_hz_s(asked, its.in_units);
}

// To a millionth, so that rounding at the seams of bands cannot keep a whole search under 1.
double CoverageSurvey::share_of(Covers AnalysisCovers::*covers) const {
  double asked_hz_s = 0;
  for (const auto& [key, stream] : streams_) {
    Covers everything;
    for (const Patch& patch : stream.asked) everything.push_back({patch});
    asked_hz_s += covered_area_hz_s(stream.asked, everything);
  }
  if (!(asked_hz_s > 0) || depths_.empty()) return 0;
  double least_hz_s = INFINITY;
  for (const auto& [analysis, depth] : depths_) {
    double covered_hz_s = 0;
    for (const auto& [key, stream] : streams_)
      covered_hz_s += stream.covered_hz_s(analysis, covers);
    least_hz_s = std::min(least_hz_s, covered_hz_s);
  }
  return std::round(1e6 * std::max(0.0, least_hz_s) / asked_hz_s) / 1e6;
}

Coverage CoverageSurvey::coverage() const {
  Coverage coverage = coverage_;
  for (const auto& [analysis, depth] : depths_) {
    if (!coverage.depth) coverage.depth = depth;
    join_depth(depth, *coverage.depth);
  }
  coverage.share_in_units = share_of(&AnalysisCovers::in_units);
  coverage.final_share = share_of(&AnalysisCovers::in_the_end);
  coverage.searched_share = share_of(&AnalysisCovers::searched);
  coverage.blinded = join_patches(coverage.blinded);
  return coverage;
}

}  // namespace chirpgrid
