#include "workunits/tones/filterbank/noise/pieces.h"

#include <cmath>

#include "workunits/dsp/clean/statistics.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr int kFeatureReach = 3;
constexpr float kFeatureSigmas = 4;
constexpr float kStepSigmas = 8;
constexpr int kLeastPointsForParabola = 5;
// Over this many points a misfit is likelier the band's than a weak tone's, and costs more.
constexpr int kWideMisfitPoints = 16;

// Of weighted points, for fitting a straight line.
struct LineSums {
  double w = 0;
  double x = 0;
  double xx = 0;
  double y = 0;
  double xy = 0;

  void add(double weight, double at, double value) {
    w += weight;
    x += weight * at;
    xx += weight * at * at;
    y += weight * value;
    xy += weight * at * value;
  }
  [[nodiscard]] LineSums less(const LineSums& part) const {
    return {w - part.w, x - part.x, xx - part.xx, y - part.y, xy - part.xy};
  }
  // By how much the best line lowers the chi-square.
  [[nodiscard]] double explained() const {
    const double spread = xx - x * x / w;
    const double cross = xy - x * y / w;
    return y * y / w + (spread > 1e-3 * w ? cross * cross / spread : 0);
  }
};

// By polynomials that are orthogonal under the weights, so that gaps cannot upset it.
Piece fit_parabola(const WeightedCurve& curve, int first, int end) {
  std::array<double, 5> moments{};
  std::array<double, 3> sums{};
  int points = 0;
  for (int i = first; i < end; ++i) {
    const double x = i - (first + end - 1) / 2.0;
    const double w = curve.weights[i];
    const double wy = w * curve.values[i];
    moments = {moments[0] + w, moments[1] + w * x, moments[2] + w * x * x,
               moments[3] + w * x * x * x, moments[4] + w * x * x * x * x};
    sums = {sums[0] + wy, sums[1] + wy * x, sums[2] + wy * x * x};
    points += w > 0 ? 1 : 0;
  }
  Piece piece{first, end};
  if (points == 0) return piece;
  piece.terms[0] = sums[0] / moments[0];
  if (points == 1) return piece;
  const double centre = moments[1] / moments[0];
  const double spread = moments[2] - centre * moments[1];
  piece.terms[1] = (sums[1] - centre * sums[0]) / spread;
  piece.terms[0] -= centre * piece.terms[1];
  if (points < kLeastPointsForParabola) return piece;
  // The bend is x^2 - tilt * x - lift.
  const double tilt = (moments[3] - centre * moments[2]) / spread;
  const double lift = moments[2] / moments[0] - tilt * centre;
  const double norm = moments[4] - tilt * moments[3] - lift * moments[2];
  const double bend = norm > 0 ? (sums[2] - tilt * sums[1] - lift * sums[0]) / norm : 0;
  piece.terms = {piece.terms[0] - bend * lift, piece.terms[1] - bend * tilt, bend};
  return piece;
}

// Tries the sums of the residuals over every scale, each at two phases.
bool fits(const WeightedCurve& curve, const Piece& piece, double leniency) {
  std::array<float, kLongestPiece> sums;
  std::array<float, kLongestPiece> weights;
  int count = piece.end - piece.first;
  for (int i = 0; i < count; ++i) {
    weights[i] = curve.weights[piece.first + i];
    sums[i] =
        weights[i] * static_cast<float>(curve.values[piece.first + i] - piece.at(piece.first + i));
  }
  for (int points = 2; count > 1; points *= 2) {
    const double sigmas =
        leniency + std::sqrt(2 * std::log(10.0 * count)) + (points < kWideMisfitPoints ? 0.5 : 0);
    const auto limit = static_cast<float>(sigmas * sigmas);
    int misfits = 0;
    for (int i = 0; i + 1 < count; ++i) {
      const float sum = sums[i] + sums[i + 1];
      misfits += sum * sum > limit * (weights[i] + weights[i + 1]) ? 1 : 0;
    }
    if (points == 2) {
      for (int i = 0; i < count; ++i) misfits += sums[i] * sums[i] > limit * weights[i] ? 1 : 0;
    }
    if (misfits > 0) return false;
    for (int i = 0; i < count; i += 2) {
      sums[i / 2] = sums[i] + (i + 1 < count ? sums[i + 1] : 0);
      weights[i / 2] = weights[i] + (i + 1 < count ? weights[i + 1] : 0);
    }
    count = (count + 1) / 2;
  }
  return true;
}

// Where two straight lines fit best. That is at a step or a kink, if there is one.
int best_break(const WeightedCurve& curve, const Piece& piece) {
  const auto add = [&](LineSums& sums, int i) {
    sums.add(curve.weights[i], i - piece.first, curve.values[i] - piece.terms[0]);
  };
  LineSums all;
  int last = piece.first;
  for (int i = piece.first; i < piece.end; ++i) {
    add(all, i);
    if (curve.weights[i] > 0) last = i;
  }
  LineSums before;
  double most = -1;
  int best = piece.first;
  for (int i = piece.first; i < last; ++i) {
    if (curve.weights[i] == 0) continue;
    add(before, i);
    const double explained = before.explained() + all.less(before).explained();
    if (explained > most) {
      most = explained;
      best = i;
    }
  }
  int next = best + 1;
  while (next < last && curve.weights[next] == 0) ++next;
  return (best + 1 + next) / 2;
}

void add_pieces(const WeightedCurve& curve, int first, int end, bool prefers_zero,
                std::vector<Piece>& pieces) {
  if (prefers_zero && is_noise_about_zero(curve, first, end, 0)) {
    return pieces.push_back({first, end});
  }
  const Piece piece = fit_parabola(curve, first, end);
  if (end - first <= 2 || fits(curve, piece, 0)) return pieces.push_back(piece);
  const int middle = std::clamp(best_break(curve, piece), first + 1, end - 1);
  add_pieces(curve, first, middle, prefers_zero, pieces);
  add_pieces(curve, middle, end, prefers_zero, pieces);
}

bool is_narrow_feature(const WeightedCurve& curve, int point) {
  const int reach = std::min({kFeatureReach, point, curve.size() - 1 - point});
  std::array<float, 2 * kFeatureReach + 1> near{};
  // A steep slope would hide a peak from the median.
  size_t count = 0;
  for (int i = point - reach; i < point + reach; ++i) {
    if (std::min(curve.weights[i], curve.weights[i + 1]) > 0)
      near[count++] = curve.values[i + 1] - curve.values[i];
  }
  const auto rising = static_cast<size_t>(
      std::count_if(near.begin(), near.begin() + count, [](float step) { return step > 0; }));
  const bool is_slope = count == near.size() - 1 && (rising <= 1 || rising + 1 >= count);
  const float slope = is_slope ? clean::median_of(std::span(near).first(count)) : 0;
  count = 0;
  for (int i = point - reach; i <= point + reach; ++i) {
    if (curve.weights[i] > 0)
      near[count++] = curve.values[i] - slope * static_cast<float>(i - point);
  }
  const float miss = curve.values[point] - clean::median_of(std::span(near).first(count));
  return miss * miss * curve.weights[point] > kFeatureSigmas * kFeatureSigmas;
}

bool is_at_step(const WeightedCurve& curve, int point) {
  if (point < 2 || point + 2 >= curve.size()) return false;
  const float* value = &curve.values[point];
  const float jump = std::abs(value[1] - value[-1]);
  return jump * jump * curve.weights[point] > kStepSigmas * kStepSigmas &&
         jump > 2.5F * (std::abs(value[2] - value[1]) + std::abs(value[-1] - value[-2])) &&
         std::min(curve.weights[point - 1], curve.weights[point + 1]) > 0;
}

}  // namespace

float median_around(const std::vector<float>& values, int middle, int reach, int step) {
  reach = std::min({reach, middle / step, (static_cast<int>(values.size()) - 1 - middle) / step});
  std::vector<float> near;
  for (int i = -reach; i <= reach; ++i) near.push_back(values[middle + i * step]);
  return clean::median_of(near);
}

void ignore_narrow_features(WeightedCurve& curve) {
  std::vector<int> ignored;
  for (int point = 1; point + 1 < curve.size(); ++point) {
    float miss = 0;
    for (const int away : {-2, -1, 1, 2}) {
      const int other = std::clamp(point + away, 0, curve.size() - 1);
      miss = std::max(miss, std::abs(curve.values[point] - curve.values[other]));
    }
    if (miss * miss * curve.weights[point] > kFeatureSigmas * kFeatureSigmas &&
        (is_narrow_feature(curve, point) || is_at_step(curve, point))) {
      ignored.push_back(point);
    }
  }
  for (const int point : ignored) curve.weights[point] = 0;
}

bool is_noise_about_zero(const WeightedCurve& curve, int first, int end, double leniency) {
  return fits(curve, {first, end}, leniency);
}

std::vector<Piece> fit_pieces(const WeightedCurve& curve, bool prefers_zero) {
  std::vector<Piece> pieces;
  const int64_t count = curve.size();
  const int64_t parts = (count + kLongestPiece - 1) / kLongestPiece;
  for (int64_t part = 0; part < parts; ++part) {
    add_pieces(curve, static_cast<int>(part * count / parts),
               static_cast<int>((part + 1) * count / parts), prefers_zero, pieces);
  }
  return pieces;
}

}  // namespace chirpgrid::tones::filterbank
