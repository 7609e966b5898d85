#include "workunits/signals/coverage/coverage.h"

#include <algorithm>
#include <cmath>

#include "workunits/dsp/filters/band_filter.h"

namespace chirpgrid {
namespace {

// A stream loses half the filter's length at each end, and up to two frames to rounding.
constexpr int kFramesLostAtAnEnd = kFilterFrames / 2 + 2;

Patch with_filter_ends(Patch unit, double band_rate_hz) {
  unit.first_s -= kFramesLostAtAnEnd / band_rate_hz;
  unit.last_s += kFramesLostAtAnEnd / band_rate_hz;
  return unit;
}

double shallowness(const SearchDepth& depth) {
  return depth.weakest_cn0_db_hz.value_or(-depth.longest_fft_s);
}

}  // namespace

bool WorkTally::leaves_something_out() const {
  return units.searched < units.total() || units.full > 0 ||
         std::ranges::any_of(searches, &SearchCoverage::leaves_something_out);
}

void CoverageSurvey::ask_for(StreamId id, const Stream& stream, const Selection& selection) {
  const Patch all{stream.low_hz(), stream.high_hz(), stream.start_s,
                  stream.start_s + stream.duration_s()};
  streams_[id].asked.push_back(overlap_of(
      all, {selection.low_hz.value_or(all.low_hz), selection.high_hz.value_or(all.high_hz),
            selection.from_s.value_or(all.first_s), selection.to_s.value_or(all.last_s)}));
}

void CoverageSurvey::add(StreamId stream, const SearchedUnit& unit, const SearchDepth& depth,
                         Progress progress) {
  // A search is only as deep as its shallowest unit.
  if (!coverage_.depth || shallowness(depth) > shallowness(*coverage_.depth)) {
    coverage_.depth = depth;
  }
  coverage_.max_drift_hz_per_s = std::max(coverage_.max_drift_hz_per_s, depth.max_drift_hz_per_s);

  const UnitFrame& frame = unit.frame;
  const Patch held{frame.low_hz, frame.high_hz, frame.start_s, frame.start_s + frame.duration_s};
  const WeightedPatch seen{with_filter_ends(held, unit.settings.band().sample_rate_hz()),
                           std::clamp(1 - unit.cleaning.blinded_share(), 0.0, 1.0)};
  StreamCovers& covers = streams_[stream];
  covers.in_units.push_back({seen.patch});
  if (progress != Progress::kCancelled) covers.in_the_end.push_back(seen);
  if (progress == Progress::kSearched) covers.searched.push_back(seen);
  for (const v1::BlindRange& range : unit.cleaning.blinded()) {
    coverage_.blinded.push_back(
        overlap_of(held, {range.low_hz(), range.high_hz(), frame.start_s + range.first_s(),
                          frame.start_s + range.last_s()}));
  }
}

// To a millionth, so that rounding at the seams of bands cannot keep a whole search under 1.
double CoverageSurvey::share_of(std::vector<WeightedPatch> StreamCovers::*covers) const {
  double asked_hz_s = 0;
  double covered_hz_s = 0;
  for (const auto& [id, stream] : streams_) {
    std::vector<WeightedPatch> everything;
    for (const Patch& patch : stream.asked) everything.push_back({patch});
    asked_hz_s += covered_area_hz_s(stream.asked, everything);
    covered_hz_s += covered_area_hz_s(stream.asked, stream.*covers);
  }
  return asked_hz_s > 0 ? std::round(1e6 * covered_hz_s / asked_hz_s) / 1e6 : 0;
}

Coverage CoverageSurvey::coverage() const {
  Coverage coverage = coverage_;
  coverage.share_in_units = share_of(&StreamCovers::in_units);
  coverage.final_share = share_of(&StreamCovers::in_the_end);
  coverage.searched_share = share_of(&StreamCovers::searched);
  coverage.blinded = join_patches(coverage.blinded);
  return coverage;
}

}  // namespace chirpgrid
