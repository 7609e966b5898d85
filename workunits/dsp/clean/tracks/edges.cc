#include "workunits/dsp/clean/tracks/edges.h"

#include <array>
#include <map>
#include <optional>

#include "workunits/dsp/clean/statistics.h"

namespace chirpgrid::clean {
namespace {

constexpr int64_t kFinestSpacing = SmoothedBaseband::kFinestSpacing;
// Weaker jumps need more samples. Those that need longer than this hardly splatter.
constexpr double kCoarsestSpacingS = 0.03;
// A jump is the difference between the values so many places before and after.
constexpr int64_t kEdgeReach = 2;
constexpr double kLeastEdgeEvidence = 18;  // Over the variance of such differences.
constexpr int64_t kNeighbourPlaces = 8;
constexpr double kLeastNearEvidence = 6;  // The same, as those beside it show it.
constexpr float kLeastLastingShare = 0.15F;
constexpr double kLongestEdgeS = 0.02;  // To either side.
constexpr double kSoftSigmas = 3;
constexpr double kSettledShare = 0.2;
constexpr double kLeastSoftSamples = 1.5;
constexpr double kLeastRingingRatio = 4;
constexpr float kMedianOfSquare = 0.455F;  // Of a normal value.

struct Jumps {
  explicit Jumps(std::span<const Sample> smoothed) : values(smoothed), powers(values.size()) {
    for (size_t i = kEdgeReach; i + kEdgeReach < values.size(); ++i) {
      powers[i] = std::norm(values[i + kEdgeReach] - values[i - kEdgeReach]);
    }
    std::vector<float> some;
    for (size_t i = kEdgeReach; i + kEdgeReach < values.size(); i += 1 + values.size() / 1024) {
      some.push_back(unkeyed_at(i));
    }
    if (!some.empty()) usual = median_of(some) / kMedianOfSquare;
  }

  // Keying changes a carrier's amplitude and not its phase. So however fast it is, the part of a
  // difference that lies across the carrier is free of it, and has half of what else there is.
  [[nodiscard]] float unkeyed_at(size_t place) const {
    const Sample before = values[place - kEdgeReach];
    const Sample after = values[place + kEdgeReach];
    const float area = (after * std::conj(before)).imag();
    return 8 * area * area / std::max(std::norm(after + before), 1e-30F);
  }

  // On the rougher side. Another carrier may be there only now and then.
  [[nodiscard]] float usual_beside(int64_t place) const {
    std::array<float, 2> sums{};
    for (int64_t i = kEdgeReach + 1; i <= kEdgeReach + kNeighbourPlaces; ++i) {
      if (place - i >= kEdgeReach) sums[0] += unkeyed_at(place - i);
      if (place + i + kEdgeReach < std::ssize(values)) sums[1] += unkeyed_at(place + i);
    }
    return std::max(sums[0], sums[1]) / kNeighbourPlaces;
  }

  // The edge of another carrier is a click here, after which this one is as before.
  [[nodiscard]] bool lasts(int64_t place) const {
    const int64_t count = std::min({kNeighbourPlaces, place, std::ssize(values) - 1 - place});
    Sample step;
    for (int64_t i = 1; i <= count; ++i) step += values[place + i] - values[place - i];
    return std::norm(step / static_cast<float>(count)) > kLeastLastingShare * powers[place];
  }

  std::span<const Sample> values;
  std::vector<float> powers;  // Of the difference across each value.
  float usual = 0;            // Of noise, other carriers and this one's slow changes together.
};

// How far to either side a sharp jump of this ratio to the noise is still no plain step.
int64_t ringing_samples(const Band& band, const Baseband& baseband, double ratio, int64_t time) {
  if (ratio < kLeastRingingRatio) return 0;
  const double over_db = 10 * std::log10(ratio / kLeastRingingRatio);
  if (!band.is_filtered()) return std::llround(2 + over_db / 15);
  const double frequency =
      std::remainder(baseband.path->frequency_at(static_cast<double>(time)), 1);
  const double at_edge = std::abs(frequency) > band.filter_edge - 0.1 ? 8 : 0;
  return std::min<int64_t>(std::llround(4 + at_edge + over_db / 3), kLongestRinging / 2);
}

class EdgeFinder {
 public:
  EdgeFinder(const Band& band, const Baseband& baseband, double least_power)
      : band_(band), baseband_(baseband), least_power_(least_power) {}

  void search(const SmoothedBaseband& scale) {
    const Jumps all(scale.values);
    const std::vector<float>& jumps = all.powers;
    const double least = std::max(kLeastEdgeEvidence * all.usual, least_power_);
    for (int64_t i = kEdgeReach; i + kEdgeReach < std::ssize(jumps); ++i) {
      if (jumps[i] <= least || !is_highest(jumps, i)) continue;
      if (jumps[i] <= kLeastNearEvidence * all.usual_beside(i) || !all.lasts(i)) continue;
      const int64_t time = scale.time_of(i);
      const int64_t reach = (kEdgeReach + 2) * scale.spacing;
      // The floor is no guide here, since the carrier's own splatter may be in it.
      const double usual =
          all.usual *
          std::max(baseband_.noise->track_level_during(time - reach, time + reach), 1.0);
      if (jumps[i] <= kLeastEdgeEvidence * usual || is_near_known(time, reach)) continue;
      const int64_t cut = best_cut(time, reach);
      const double noise =
          std::max<double>(usual, all.usual_beside(i) / 2) / (2 * scale.noise_share());
      const std::optional<int64_t> soft = soft_half_width(cut, jumps[i], noise);
      if (!soft) continue;
      const double ratio =
          jumps[i] / std::min(noise, baseband_.noise_during(time - reach, time + reach));
      const int64_t half_width = std::max(*soft, ringing_samples(band_, baseband_, ratio, time));
      edges_.emplace(cut - half_width, SampleRange{cut - half_width, 2 * half_width});
    }
  }

  [[nodiscard]] SampleRanges edges() const {
    SampleRanges ranges;
    for (const auto& [place, edge] : edges_) {
      const int64_t first = std::max(edge.first, baseband_.range.first);
      append_range(ranges, {first, std::min(edge.end(), baseband_.range.end()) - first});
    }
    return ranges;
  }

 private:
  static bool is_highest(std::span<const float> jumps, int64_t place) {
    const int64_t end = std::min(place + 2 * kEdgeReach, std::ssize(jumps));
    for (int64_t i = std::max<int64_t>(place - 2 * kEdgeReach + 1, 0); i < end; ++i) {
      if (jumps[i] > jumps[place]) return false;
    }
    return true;
  }

  [[nodiscard]] bool is_near_known(int64_t time, int64_t reach) const {
    const auto after = edges_.lower_bound(time);
    return (after != edges_.end() && after->first < time + reach) ||
           (after != edges_.begin() && std::prev(after)->second.end() > time - reach);
  }

  // Where two constants fit the samples best.
  [[nodiscard]] int64_t best_cut(int64_t time, int64_t reach) const {
    const int64_t middle = time - baseband_.range.first;
    const int64_t first = std::max<int64_t>(middle - reach, 0);
    const int64_t end = std::min(middle + reach, baseband_.range.count);
    const auto& sums = baseband_.sums;
    int64_t best = middle;
    double most = 0;
    for (int64_t cut = (first + middle + 1) / 2; cut <= (middle + end) / 2 && cut < end; ++cut) {
      const double fitted = std::norm(sums[cut] - sums[first]) / static_cast<double>(cut - first) +
                            std::norm(sums[end] - sums[cut]) / static_cast<double>(end - cut);
      if (fitted <= most) continue;
      most = fitted;
      best = cut;
    }
    return baseband_.range.first + best;
  }

  // Just beside a soft edge, the two levels differ less than they do further off. For a raised
  // cosine, the samples that are lost so make 0.36 of its half-width. Nothing if the levels never
  // settle, as when the carrier fades.
  [[nodiscard]] std::optional<int64_t> soft_half_width(int64_t cut, double jump,
                                                       double noise) const {
    const int64_t place = cut - baseband_.range.first;
    const auto& sums = baseband_.sums;
    const double longest = kLongestEdgeS * band_.rate_hz;
    double most_lost = 0;
    for (int64_t reach = 2 * kFinestSpacing; static_cast<double>(reach) <= longest; reach *= 2) {
      if (place < 2 * reach || place + 2 * reach > baseband_.range.count) break;
      const auto samples = static_cast<double>(reach);
      const std::complex<double> near =
          sums[place + reach] - 2.0 * sums[place] + sums[place - reach];
      const std::complex<double> far =
          sums[place + 2 * reach] - 2.0 * sums[place] + sums[place - 2 * reach] - near;
      const double step = std::abs(far) / samples;
      if (step * step < jump / 2) continue;
      const double lost = samples * (1 - (near / far).real());
      const double doubt = kSoftSigmas * std::sqrt(2 * noise * samples) / step;
      if (lost > doubt) most_lost = std::max(most_lost, lost);
      if (lost < kSettledShare * samples && doubt < samples / 2) break;
    }
    if (3 * most_lost > longest) return std::nullopt;
    return most_lost < kLeastSoftSamples ? 0 : std::llround(3 * most_lost) + kFinestSpacing;
  }

  const Band& band_;
  const Baseband& baseband_;
  double least_power_;
  std::map<int64_t, SampleRange> edges_;
};

}  // namespace

SampleRanges find_edges(const Band& band, const Baseband& baseband, double least_power) {
  SmoothedBaseband scale(baseband);
  EdgeFinder finder(band, baseband, least_power);
  do {
    finder.search(scale);
    scale.coarsen();
  } while (static_cast<double>(scale.spacing) <= kCoarsestSpacingS * band.rate_hz);
  return finder.edges();
}

void add_edges_of_bursts(const Band& band, const Baseband& baseband, const Beat& beat,
                         SampleRanges& edges) {
  const auto add = [&](int64_t first, int64_t end) {
    first = std::clamp(first, baseband.range.first, baseband.range.end());
    edges.push_back({first, std::clamp(end, first, baseband.range.end()) - first});
  };
  for (const Burst& burst : beat.bursts) {
    const int64_t on = std::llround(burst.time - burst.length / 2);
    const int64_t off = std::llround(burst.time + burst.length / 2);
    const double ratio = beat.on_power / baseband.noise_during(burst.time, burst.time);
    const int64_t ringing = ringing_samples(band, baseband, ratio, on);
    add(on - ringing, on + ringing);
    add(off - ringing, off + ringing);
  }
  edges = joined_ranges(std::move(edges));
}

}  // namespace chirpgrid::clean
