#include "workunits/tones/filterbank/strong/track.h"

#include <array>

#include "workunits/tones/filterbank/strong/path_finding.h"
#include "workunits/tones/filterbank/strong/seeds.h"
#include "workunits/tones/plan/noise_sum.h"

namespace chirpgrid::tones::filterbank {
namespace {

// These are a row's contrast. The first two are the mean that makes a line strong.
constexpr double kStrongIfLasting = 3;
constexpr double kStrongIfBrief = 5.5;
constexpr double kSurelyOn = 4.5;
constexpr double kPerhapsOn = 2.5;
constexpr double kWellPlaced = 15;

constexpr double kWidestLineBins = 2 * kCellBins;  // Cells are fine enough for wider humps.
constexpr double kMostFallOfSides = 0.5;
constexpr size_t kLeastRowsAStretch = 4;
constexpr size_t kMostStretches = 16;

using Spots = std::vector<Spot>;

// `most` is the seed's sigmas.
double capped_sum(const Spots& spots, double most) {
  double sum = 0;
  for (const Spot& spot : spots) sum += std::min(spot.sigmas, most);
  return sum;
}

Spot spot_at(const Meter& meter, const RowBox& box) {
  return {box, false, meter.excess(box).sigmas(), meter.contrast(box)};
}

Spots spots_along(const Meter& meter, const Course& course, double width) {
  Spots spots;
  for (int row = 0; row < meter.powers().rows(); ++row) {
    spots.push_back(spot_at(meter, box_on(course, row, width)));
  }
  return spots;
}

// Straight from each sighting to the next, and on past the ends.
Spots spots_through(const Meter& meter, std::span<const Sighting> seen, double width) {
  Spots spots;
  size_t next = 1;
  for (int row = 0; row < meter.powers().rows(); ++row) {
    while (next + 1 < seen.size() && seen[next].row < row) ++next;
    spots.push_back(spot_at(meter, box_on(fit_course(seen.subspan(next - 1, 2)), row, width)));
  }
  return spots;
}

// Returns whether the line lasts through all the rows that could show it.
bool mark_rows_that_are_on(const Meter& meter, double seed_sigmas, Spots& spots) {
  const auto is_known = [&](const Spot& spot) { return meter.excess(spot.box).bins > 0; };
  const auto known = std::ranges::count_if(spots, is_known);
  const auto raised =
      std::ranges::count_if(spots, [](const Spot& spot) { return spot.contrast > 1.2; });
  const bool lasts = 4 * raised >= 3 * known && known > 2;
  for (Spot& spot : spots) {
    spot.is_on = (lasts && is_known(spot) && seed_sigmas < kWellPlaced) ||
                 spot.contrast > kSurelyOn ||
                 (spot.contrast > kPerhapsOn && (lasts || spot.sigmas > 0.4 * seed_sigmas));
  }
  return lasts;
}

std::vector<Sighting> sightings_of(const Meter& meter, const Spots& spots) {
  std::vector<Sighting> seen;
  for (const Spot& spot : spots) {
    if (spot.is_on) seen.push_back(sighting_in(meter, spot.box));
  }
  return seen;
}

double best_width(const Meter& meter, const Spots& spots, double seed_width) {
  double best = 1;
  double most = -INFINITY;
  for (double width = std::max(seed_width / 4, 1.0); width < 3 * seed_width + 2; width *= 1.2) {
    Excess all;
    for (const Spot& spot : spots) {
      if (spot.is_on) all.add(meter.excess({spot.box.row, spot.box.centre, width}));
    }
    if (all.sigmas() > most) {
      most = all.sigmas();
      best = width;
    }
  }
  return best;
}

// The rows before the first that is on, and after the last, stay only if together they show it.
void trim(Spots& spots) {
  for (int end = 0; end < 2; ++end) {
    const auto first_on = std::ranges::find_if(spots, &Spot::is_on);
    double sum = 0;
    for (auto spot = spots.begin(); spot != first_on; ++spot) sum += spot->sigmas;
    if (sum < 3 * std::sqrt(first_on - spots.begin())) {
      // A signal that starts within a row leaves a little there.
      spots.erase(spots.begin(),
                  first_on - (first_on != spots.begin() && first_on[-1].sigmas > 2 ? 1 : 0));
    }
    std::ranges::reverse(spots);
  }
}

Stretch stretch_of(const Meter& meter, std::span<const Spot> on, const Course& course) {
  Stretch stretch{course, on.front().box.row, on.back().box.row + 1};
  stretch.scatter = meter.noise().cell_scatters[meter.nearest_bin(course.bin) / kCellBins];
  double whole_rows = 0;
  for (const Spot& spot : on) {
    // Wide enough for the nearest of its skirts.
    const RowBox box{spot.box.row, spot.box.centre, 1.2 * spot.box.width + 4};
    const Excess excess = meter.excess(box);
    const double level = meter.noise().levels[meter.nearest_bin(box.centre)];
    stretch.power += excess.sum * level;
    stretch.bins += excess.bins;
    stretch.level += level / static_cast<double>(on.size());
    whole_rows += meter.excess(spot.box).bins / spot.box.width;
  }
  stretch.power /= std::max(whole_rows, 1.0);
  stretch.bins /= std::max(whole_rows, 1.0);
  return stretch;
}

std::vector<Stretch> stretches_of_curve(const Meter& meter, const Spots& on) {
  const std::vector<Sighting> seen = sightings_of(meter, on);
  const size_t count = std::clamp<size_t>(on.size() / kLeastRowsAStretch, 1, kMostStretches);
  std::vector<Stretch> stretches;
  for (size_t i = 0; i < count; ++i) {
    const size_t first = i * on.size() / count;
    const size_t length = (i + 1) * on.size() / count - first;
    stretches.push_back(stretch_of(meter, std::span(on).subspan(first, length),
                                   fit_course(std::span(seen).subspan(first, length))));
  }
  return stretches;
}

// Centroids place a strong line better than the sum along it does, and a faint one worse.
Course settle(const Meter& meter, Course course, double& width, double seed_sigmas, Spots& spots) {
  for (int round = 0; round < 2; ++round) {
    const bool lasts = mark_rows_that_are_on(meter, seed_sigmas, spots);
    const std::vector<Sighting> seen = sightings_of(meter, spots);
    if (seen.empty()) break;
    const Course fitted = fit_course_robustly(seen);
    if (lasts && seed_sigmas < kWellPlaced / 2) {
      course = {fitted.row, course.at(fitted.row), course.slope, fitted.bin_error,
                fitted.slope_error};
    } else {
      course = fitted;
    }
    width = best_width(meter, spots, width);
    spots = spots_along(meter, course, width);
  }
  return course;
}

// A hump also gives seeds that are many times as wide as it is.
RowBox tightened(const Meter& meter, RowBox seed) {
  for (double before = INFINITY; seed.width < before / 2;) {
    before = seed.width;
    seed = meter.best_box_near(seed, 1 + static_cast<int>(seed.width / 2));
  }
  return seed;
}

// A tone is as wide as its slope. What is far narrower, or wide and never in two rows running, is
// a blip that is in line with another by chance.
bool is_chance_line(const Course& course, double width, const Spots& spots) {
  const auto both_show = [](const Spot& a, const Spot& b) {
    return std::min(a.contrast, b.contrast) > kPerhapsOn;
  };
  return std::abs(course.slope) > 3 * width + 3 ||
         (std::abs(course.slope) > kWidestLineBins &&
          std::ranges::adjacent_find(spots, both_show) == spots.end());
}

// The top of a hump stands over its sides too, but those go on falling. The levels are no help,
// since they have followed the hump.
bool is_top_of_hump(const Meter& meter, const Spots& on) {
  double over_sides = 0;
  double of_sides = 0;
  for (const Spot& spot : on) {
    const RowBox& box = spot.box;
    const double side = std::max(box.width, 8.0);
    const auto beside = [&](double distance) {
      return (meter.mean_power({box.row, box.centre - distance, side}) +
              meter.mean_power({box.row, box.centre + distance, side})) /
             2;
    };
    const double own = meter.mean_power(box);
    const double near = beside((box.width + side) / 2 + 1);
    const double far = beside(box.width / 2 + 2.5 * side);
    if (!(own + near + far > 0)) continue;
    over_sides += 1 - near / own;
    of_sides += (near - far) / own;
  }
  return of_sides > kMostFallOfSides * over_sides;
}

// A followed path picks the best of the noise too, so it must do clearly better.
bool follow_curve(const Meter& meter, const RowBox& seed, double slope, double& width,
                  Spots& spots) {
  const double most = meter.excess(seed).sigmas();
  const std::vector<Sighting> seen = follow_signal(meter, seed, slope);
  if (seen.size() < 3) return false;
  const double own_width = std::min(width, seed.width);
  Spots followed = spots_through(meter, seen, own_width);
  const double straight = capped_sum(spots, most);
  const double rows = static_cast<double>(spots.size());
  if (capped_sum(followed, most) <
      1.1 * straight + 0.7 * static_cast<double>(seen.size()) + 2 * std::sqrt(rows)) {
    return false;
  }
  // A leap from one blip to another makes boxes that are as wide as the leap, and nearly empty.
  int leaps = 0;
  for (const Spot& spot : followed) {
    if (spot.contrast < kSurelyOn) continue;
    if (spot.box.width > 4 * tightened(meter, spot.box).width + 4 && ++leaps > std::ssize(seen) / 8)
      return false;
  }
  spots = std::move(followed);
  width = own_width;
  return true;
}

}  // namespace

double power_of(const Excess& excess, const Noise& noise) {
  const double shape = noise.shape_of_sum(std::max(excess.bins, 1.0));
  return NoiseSum{.shape = shape}.power_of(excess.sigmas());
}

std::optional<Track> grow_track(const Meter& meter, const RowBox& rough_seed, double least_power) {
  if (meter.contrast(rough_seed) < kSeedSigmas - 0.5) return std::nullopt;
  const RowBox seed = tightened(meter, rough_seed);
  const std::optional<Course> straight = best_straight_path(meter, seed);
  if (!straight) return std::nullopt;
  const double seed_sigmas = meter.excess(seed).sigmas();
  double width = seed.width;
  Track track{spots_along(meter, *straight, width), {}};
  Course course = settle(meter, *straight, width, seed_sigmas, track.spots);
  if (is_chance_line(course, std::min(width, seed.width), track.spots)) {
    course = fit_course(std::array{sighting_in(meter, seed)});
    width = seed.width;
    track.spots = spots_along(meter, course, width);
  }
  const bool is_curved = meter.contrast(seed) > kStrongIfBrief &&
                         follow_curve(meter, seed, straight->slope, width, track.spots);
  const bool lasts = mark_rows_that_are_on(meter, seed_sigmas, track.spots);

  Spots on;
  double contrast = 0;
  Finding& finding = track.finding;
  for (Spot& spot : track.spots) {
    if (!spot.is_on) continue;
    if (spot.sigmas > kWellPlaced) spot.box.centre = meter.centroid(spot.box);
    on.push_back(spot);
    contrast += spot.contrast;
    finding.excess.add(meter.excess(spot.box));
  }
  const double needed = lasts && !is_curved ? kStrongIfLasting : lasts ? kSurelyOn : kStrongIfBrief;
  if (on.empty() || contrast < needed * static_cast<double>(on.size()) ||
      power_of(finding.excess, meter.noise()) < least_power) {
    return std::nullopt;
  }
  finding.stretches =
      is_curved ? stretches_of_curve(meter, on) : std::vector{stretch_of(meter, on, course)};
  double smear = 0;
  for (const Stretch& stretch : finding.stretches)
    smear = std::max(smear, std::abs(stretch.course.slope));
  finding.width = std::max(width - 1.3 * smear - 1, 1.0);
  if (finding.width > kWidestLineBins || is_top_of_hump(meter, on)) return std::nullopt;
  trim(track.spots);
  return track;
}

}  // namespace chirpgrid::tones::filterbank
