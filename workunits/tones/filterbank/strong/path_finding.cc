#include "workunits/tones/filterbank/strong/path_finding.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr int kFirstReachRows = 8;
constexpr double kLoneSeedSigmas = 6;
constexpr double kCompanySigmas = 5;
constexpr double kFollowedSigmas = 3.5;
constexpr double kFadedShare = 0.25;
constexpr double kFadedSigmas = 5;
constexpr int kLongestGapRows = 16;
// The leakage of an FFT pulls a centroid towards the nearest bin.
constexpr double kLeastBinError = 0.12;

class PathScore {
 public:
  PathScore(const Meter& meter, const RowBox& seed)
      : meter_(meter), seed_(seed), most_(meter.excess(seed).sigmas()) {}

  void reach_to(int rows) {
    first_ = std::max(seed_.row - rows, 0);
    end_ = std::min(seed_.row + rows + 1, meter_.powers().rows());
  }
  [[nodiscard]] int rows() const { return end_ - first_; }
  [[nodiscard]] int farthest() const {
    return std::max({seed_.row - first_, end_ - 1 - seed_.row, 1});
  }
  [[nodiscard]] double middle() const { return (first_ + end_ - 1) / 2.0; }
  [[nodiscard]] double of_seed() const { return most_; }

  // Keeps the course if it is the best so far.
  void try_course(const Course& course) {
    double sum = 0;
    for (int row = first_; row < end_; ++row) {
      sum += std::min(meter_.excess(box_on(course, row, seed_.width)).sigmas(), most_);
    }
    if (sum > best_sum) {
      best_sum = sum;
      best = course;
    }
  }

  Course best;
  double best_sum = -INFINITY;

 private:
  const Meter& meter_;
  RowBox seed_;
  double most_;
  int first_ = 0;
  int end_ = 0;
};

// Moves either end of the path, by steps that shrink.
void polish(PathScore& score, double width) {
  score.best_sum = -INFINITY;
  score.try_course(score.best);
  for (const double share : {0.5, 0.25, 0.25, 0.125}) {
    const Course from = score.best;
    const double step = share * std::max(width, std::abs(from.slope));
    for (const int shift : {-1, 0, 1}) {
      for (const int turn : {-1, 0, 1}) {
        if (shift == 0 && turn == 0) continue;
        score.try_course({score.middle(), from.at(score.middle()) + shift * step,
                          from.slope + turn * 2 * step / score.rows()});
      }
    }
  }
}

// Strong signals are placed well enough for a few rows to show where they are heading.
Course heading_of(std::span<const Sighting> seen, double slope, double width) {
  const size_t count = seen.back().error < 0.15 * std::max(width, 1.0) ? 2 : 5;
  Course course = fit_course(seen.last(std::min(count, seen.size())));
  if (seen.size() < std::min<size_t>(count, 3)) course.slope = slope;
  return course;
}

std::vector<Sighting> follow_one_way(const Meter& meter, const RowBox& seed, double slope,
                                     int way) {
  std::vector<Sighting> seen{sighting_in(meter, seed)};
  double width = seed.width;
  double strength = meter.excess(seed).sigmas();
  for (int row = seed.row + way; row >= 0 && row < meter.powers().rows() &&
                                 std::abs(row - seen.back().row) <= kLongestGapRows;
       row += way) {
    const RowBox expected = box_on(heading_of(seen, slope, width), row, width);
    const RowBox box = meter.best_box_near(expected, 2 + static_cast<int>(expected.width / 2));
    const double sigmas = meter.excess(box).sigmas();
    if (meter.contrast(box) < (sigmas < kFadedShare * strength ? kFadedSigmas : kFollowedSigmas)) {
      continue;
    }
    seen.push_back(sighting_in(meter, box));
    width = (width + box.width) / 2;
    strength = std::sqrt(strength * sigmas);
  }
  return seen;
}

}  // namespace

Sighting sighting_in(const Meter& meter, const RowBox& box) {
  const double sigmas = std::max(meter.excess(box).sigmas(), 1.0);
  // The signal's own power is as noisy as any other.
  const double own = 0.3 * std::sqrt(2 * (box.width - 1) / meter.noise().degrees_of_freedom);
  return {box.row, meter.centroid(box),
          std::hypot(kLeastBinError, own, 0.4 * (box.width + 2) / sigmas)};
}

std::optional<Course> best_straight_path(const Meter& meter, const RowBox& seed) {
  PathScore score(meter, seed);
  score.reach_to(kFirstReachRows);
  const double row = seed.row;
  const double bin = meter.centroid(seed);
  // Noise may make a faint tone's seed much narrower than its smear.
  for (double slope = 0; slope <= 2.5 * seed.width + 2;
       slope += std::max(seed.width, slope) / score.farthest() * 0.6) {
    score.try_course({row, bin, slope});
    if (slope > 0) score.try_course({row, bin, -slope});
  }
  const double company = (score.best_sum - score.of_seed()) / std::sqrt(score.rows());
  if (company < kCompanySigmas && meter.contrast(seed) < kLoneSeedSigmas) return std::nullopt;
  for (int reach = kFirstReachRows;; reach *= 2) {
    score.reach_to(reach);
    polish(score, seed.width);
    if (score.rows() == meter.powers().rows()) return score.best;
  }
}

std::vector<Sighting> follow_signal(const Meter& meter, const RowBox& seed, double slope) {
  std::vector<Sighting> seen = follow_one_way(meter, seed, slope, -1);
  std::ranges::reverse(seen);
  const std::vector<Sighting> later = follow_one_way(meter, seed, slope, 1);
  seen.insert(seen.end(), later.begin() + 1, later.end());
  return seen;
}

}  // namespace chirpgrid::tones::filterbank
