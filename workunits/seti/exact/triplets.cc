#include "workunits/seti/exact/triplets.h"

#include <algorithm>

namespace chirpgrid {
namespace {

double least_high_power(const Chunk& chunk) {
  return std::max(chunk.plan.triplet_threshold * chunk.mean,
                  chunk.plan.rule.triplet_high_share * chunk.largest);
}

}  // namespace

bool is_triplet(const Chunk& chunk, const v1::TripletIndices& indices, double slack) {
  const uint32_t first = indices.first();
  const uint32_t last = indices.last();
  if (chunk.silent() || first >= last || last >= chunk.length()) return false;
  // Where the true middle lies between two powers, either may be the high one. The lows are sought
  // on both sides of the earlier.
  const uint32_t centre = (first + last) / 2;
  if (indices.middle() != centre && indices.middle() != (first + last + 1) / 2) return false;

  const double threshold = least_high_power(chunk);
  const double low = chunk.plan.rule.triplet_low_share * threshold;
  const auto is_high = [&](uint32_t i) { return chunk.powers[i] >= threshold * (1 - slack); };
  const auto has_low_between = [&](uint32_t before, uint32_t after) {
    for (uint32_t i = before + 1; i < after; ++i) {
      if (chunk.powers[i] < low * (1 + slack)) return true;
    }
    return false;
  };
  return is_high(indices.middle()) && is_high(first) && is_high(last) &&
         has_low_between(first, centre) && has_low_between(centre, last);
}

v1::SetiRecord triplet_detection(const Chunk& chunk, const v1::TripletIndices& indices) {
  const double middle = (indices.first() + indices.last()) / 2.0;
  v1::SetiRecord detection = locate_detection(
      chunk.plan, v1::Detection::TRIPLET, chunk.place,
      spectrum_time_s(chunk.plan, chunk.place.pair, chunk.first_spectrum + middle));
  *detection.mutable_triplet() = indices;
  const double peak =
      std::max({chunk.powers[indices.first()], chunk.powers[static_cast<uint32_t>(middle)],
                chunk.powers[indices.middle()], chunk.powers[indices.last()]});
  detection.set_peak_power(peak / chunk.mean);
  detection.set_mean_power(chunk.mean);
  detection.set_score((chunk.plan.rule.scores_triplets_by_chunk ? chunk.largest : peak) /
                      chunk.mean);
  detection.set_period_s((middle - indices.first()) * chunk.spectrum_s());
  return detection;
}

std::vector<v1::SetiRecord> find_triplets(const Chunk& chunk, size_t most) {
  if (chunk.silent()) return {};
  std::vector<uint32_t> highs;
  for (uint32_t i = 0; i < chunk.length(); ++i) {
    if (chunk.powers[i] >= least_high_power(chunk)) highs.push_back(i);
  }

  std::vector<v1::SetiRecord> triplets;
  v1::TripletIndices indices;
  for (size_t a = 0; a < highs.size(); ++a) {
    // Skipping highs with no low between them keeps one long burst from costing its length cubed.
    size_t after_run = a + 1;
    while (after_run < highs.size() && highs[after_run] - highs[a] == after_run - a) ++after_run;
    for (size_t b = after_run; b < highs.size(); ++b) {
      indices.set_first(highs[a]);
      indices.set_last(highs[b]);
      const uint32_t sum = highs[a] + highs[b];
      for (uint32_t middle = sum / 2; middle <= (sum + 1) / 2; ++middle) {
        indices.set_middle(middle);
        if (!is_triplet(chunk, indices)) continue;
        triplets.push_back(triplet_detection(chunk, indices));
        if (triplets.size() == most) return triplets;
      }
    }
  }
  return triplets;
}

}  // namespace chirpgrid
