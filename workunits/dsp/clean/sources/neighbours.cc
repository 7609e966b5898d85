#include "workunits/dsp/clean/sources/neighbours.h"

#include <numbers>

namespace chirpgrid::clean {
namespace {

constexpr double kLeastSharedWidthHz = 100;
constexpr double kLobeCellHz = 8;
constexpr double kLeastCellValues = 32;  // A cell's power is then right to within a fifth.
constexpr double kLeastCells = 8;
constexpr double kLeastValleyDepth = 4;  // Under the lower peak.
constexpr double kLeastLobeHeight = 6;   // Over the noise.
constexpr double kMostLobeKurtosis = 1.5;
constexpr double kOverSidelobes = 3;

// One peak of the spectrum, from valley to valley.
struct Lobe {
  double low = 0;
  double high = 0;
  double centre = 0;  // These two are of the part with over half of its height.
  double width = 0;
  double height = 0;
  double power = 0;  // Over the noise's density.
  bool is_steady = false;

  void take_in(const Lobe& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
    power += other.power;
    centre = std::lerp(centre, other.centre, other.power / power);
  }

  // Unshaped symbols have the highest: a sinc whose rate is 1.13 of that width.
  [[nodiscard]] double most_sidelobe_at(double frequency) const {
    return height * std::pow(1.13 * width / (std::numbers::pi * (frequency - centre)), 2);
  }
};

double cell_width(const Band& band, const Box& box) {
  return std::max(band.per_sample(kLobeCellHz), kLeastCellValues / box.duration());
}

// The first and last cells, and between them each valley that is deep on both sides.
std::vector<size_t> valleys_of(std::span<const double> heights) {
  std::vector<size_t> valleys{0};
  double peak = 0;
  size_t lowest = 0;
  for (size_t cell = 0; cell < heights.size(); ++cell) {
    if (std::min(peak, heights[cell]) > kLeastValleyDepth * heights[lowest]) {
      valleys.push_back(lowest);
      peak = 0;
    }
    if (heights[cell] > peak || heights[cell] < heights[lowest]) lowest = cell;
    peak = std::max(peak, heights[cell]);
  }
  valleys.push_back(heights.size() - 1);
  return valleys;
}

// The highest first.
std::vector<Lobe> lobes_of(const Box& box, double cell, const BandSpectrum& spectrum,
                           double noise) {
  const auto middle_of = [&](size_t i) { return box.low + (static_cast<double>(i) + 0.5) * cell; };
  std::vector<double> heights(static_cast<size_t>(box.width() / cell));
  for (size_t i = 0; i < heights.size(); ++i) {
    heights[i] = spectrum.density(middle_of(i) - cell, middle_of(i) + cell) / noise;
  }
  const std::vector<size_t> valleys = valleys_of(heights);
  std::vector<Lobe> lobes;
  for (size_t next = 1; next < valleys.size(); ++next) {
    const size_t first = valleys[next - 1];
    const size_t last = valleys[next];
    Lobe lobe{.low = middle_of(first), .high = middle_of(last)};
    lobe.height = *std::max_element(&heights[first], &heights[last] + 1);
    if (!(lobe.height > kLeastLobeHeight)) continue;
    double moment = 0;
    for (size_t i = first; i <= last; ++i) {
      lobe.power += std::max(heights[i] - 1, 0.0) * cell;
      if (heights[i] < lobe.height / 2) continue;
      lobe.width += cell;
      moment += cell * middle_of(i);
    }
    lobe.centre = moment / lobe.width;
    lobes.push_back(lobe);
  }
  std::ranges::sort(lobes, std::greater(), &Lobe::height);
  return lobes;
}

// One for each transmitter.
std::vector<Lobe> main_lobes(std::span<const Lobe> lobes, const BandSpectrum& spectrum) {
  std::vector<Lobe> mains;
  for (size_t i = 0; i < lobes.size(); ++i) {
    Lobe lobe = lobes[i];
    double sidelobes = 0;
    for (const Lobe& higher : lobes.first(i)) sidelobes += higher.most_sidelobe_at(lobe.centre);
    if (lobe.height < kOverSidelobes * sidelobes) continue;
    lobe.is_steady = spectrum.kurtosis(lobe.low, lobe.high) < kMostLobeKurtosis;
    const auto nearest = std::ranges::min_element(
        mains, {}, [&](const Lobe& main) { return std::abs(main.centre - lobe.centre); });
    if (mains.empty() || lobe.is_steady || nearest->is_steady) {
      mains.push_back(lobe);
    } else {
      nearest->take_in(lobe);
    }
  }
  return mains;
}

// It reaches equally far to either side, and stops short of the valleys.
Crowd crowd_of(const Crowd& crowd, const Lobe& lobe, double cell) {
  const double reach =
      std::max(std::min(lobe.centre - lobe.low, lobe.high - lobe.centre) - cell / 2, cell);
  Crowd part;
  if (lobe.is_steady) part.on_ratio = lobe.power;
  for (Patch patch : crowd.members) {
    if (std::abs(patch.frequency - lobe.centre) > reach) {
      if (patch.box.low > lobe.centre || patch.box.high < lobe.centre) continue;
      patch = {patch.box, patch.time, lobe.centre, lobe.height, patch.length};
    }
    patch.box.low = std::max(patch.box.low, lobe.centre - reach);
    patch.box.high = std::min(patch.box.high, lobe.centre + reach);
    if (part.members.empty()) part.box = patch.box;
    part.box.enclose(patch.box);
    part.members.push_back(patch);
  }
  return part;
}

}  // namespace

bool may_be_several(const Band& band, const Crowd& crowd) {
  return crowd.box.width() >
         std::max(band.per_sample(kLeastSharedWidthHz), kLeastCells * cell_width(band, crowd.box));
}

std::vector<Crowd> part_at_valleys(const Band& band, const Crowd& crowd,
                                   const BandSpectrum& spectrum, double noise) {
  const double cell = cell_width(band, crowd.box);
  std::vector<Crowd> parts;
  for (const Lobe& lobe : main_lobes(lobes_of(crowd.box, cell, spectrum, noise), spectrum)) {
    if (Crowd part = crowd_of(crowd, lobe, cell); !part.members.empty())
      parts.push_back(std::move(part));
  }
  if (parts.size() < 2) parts.clear();
  return parts;
}

}  // namespace chirpgrid::clean
