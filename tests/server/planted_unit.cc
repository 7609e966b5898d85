#include "tests/server/planted_unit.h"

#include <algorithm>
#include <limits>

#include "workunits/seti/exact/judge.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid::server {

const PlantedUnit& planted_unit() {
  static const PlantedUnit planted = [] {
    const UnitRecipe recipe{.name = "planted", .sample_count = 8192, .max_chirp_hz_per_s = 0.05};
    PlantedUnit made;
    made.unit = make_up_unit(recipe, one_signal_of_each_type(recipe));
    made.prepared = prepare_unit(made.unit);
    made.result = search_exactly(made.prepared);
    return made;
  }();
  return planted;
}

v1::Result result_without_search(PreparedUnit unit, v1::Detection::Type type) {
  for (Pair& pair : unit.plan.pairs) pair.pulses &= type != v1::Detection::PULSE;
  for (LengthPlan& length : unit.plan.lengths) {
    length.spikes &= type != v1::Detection::SPIKE;
    length.autocorrelations &= type != v1::Detection::AUTOCORRELATION;
    length.gaussians &= type != v1::Detection::GAUSSIAN;
    length.triplets &= type != v1::Detection::TRIPLET;
  }
  return search_exactly(unit);
}

v1::Result result_omitting(v1::Result result, v1::Detection::Type type) {
  const auto rank = [&](const v1::SetiRecord& record) {
    return record.type() == type ? record.score() : std::numeric_limits<double>::infinity();
  };
  auto& detections = *result.mutable_detections();
  detections.erase(
      std::min_element(detections.begin(), detections.end(),
                       [&](const auto& a, const auto& b) { return rank(a) < rank(b); }));
  return result;
}

}  // namespace chirpgrid::server
