// Gaussians. With bins in the lanes, each position gets its baseline, its height and a bound on its
// null chi-square. The few fits that are left are made one at a time, with time in the lanes.

#include <algorithm>
#include <bit>
#include <cmath>

#include "gpu/seti/cpu/kernels.h"
#include "workunits/dsp/lanes/simd-inl.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/plan/statistics.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

// A group's series, cut to series_length points, and in units of their means.
struct Resampled {
  std::array<Row, kMaxGaussianSeriesLength> points;
  std::array<Row, kMaxGaussianSeriesLength> baselines;  // By position.
  Row means;                                            // Of the powers of one spectrum.
  Row peaks;
  Row variances;
  LaneBins bins;
  uint32_t spectra_a_point;
};

float error_of(const PairContext& pair, float mean) {
  return series_error(mean, pair.tables().means.largest, pair.length().fft_length);
}

void resample(const Row* rows, uint32_t length, Resampled& series) {
  const uint32_t run = series.spectra_a_point;
  const Row* sums = rows;
  if (run > 1) {
    for (size_t i = 0; i < length; ++i) series.points[i] = row_totals(rows + i * run, run).sums;
    sums = series.points.data();
  }
  const RowTotals totals = row_totals(sums, length);
  const Floats points = all(static_cast<float>(length));
  constexpr uint32_t kVectors = kRowLanes / kLanes;
  std::array<Floats, kVectors> scales;
  std::array<Floats, kVectors> squares;
  for (uint32_t part = 0; part < kVectors; ++part) {
    scales[part] = points / load(totals.sums, part * kLanes);
    squares[part] = all(0);
  }
  const Row* next_group = rows + size_t{length} * run + 1;
  for (uint32_t i = 0; i < length; ++i) {
    __builtin_prefetch(next_group + i);
    for (uint32_t part = 0; part < kVectors; ++part) {
      const Floats point = load(sums[i], part * kLanes) * scales[part];
      store(point, series.points[i], part * kLanes);
      squares[part] = hn::MulAdd(point - all(1), point - all(1), squares[part]);
    }
  }
  for (uint32_t part = 0; part < kVectors; ++part) {
    const uint32_t lane = part * kLanes;
    store(load(totals.sums, lane) / (points * all(static_cast<float>(run))), series.means, lane);
    store(load(totals.peaks, lane) * scales[part], series.peaks, lane);
    store(squares[part] / points, series.variances, lane);
  }
}

// Sums from the left and from the right, since a difference of sums would lose a weak baseline
// beside a strong signal. Returns the least baseline, as a power of one spectrum.
float find_baselines(const PairContext& pair, Resampled& series) {
  const GaussianPlan& plan = pair.plan().gaussians;
  const size_t reach = 2 * plan.half_width + 1;  // To the nearest point of the baseline.
  const size_t length = plan.series_length;
  const float* shares = pair.tables().beam.baseline_shares.data();
  const size_t first = plan.first_position;
  const size_t end = plan.end_position;
  constexpr uint32_t kVectors = kRowLanes / kLanes;
  std::array<Floats, kVectors> sums;
  std::array<Floats, kVectors> lowest;
  for (uint32_t part = 0; part < kVectors; ++part) sums[part] = all(0);
  for (size_t position = 0; position < end; ++position) {
    for (uint32_t part = 0; part < kVectors; ++part) {
      if (position >= reach) sums[part] += load(series.points[position - reach], part * kLanes);
      store(sums[part], series.baselines[position], part * kLanes);
    }
  }
  for (uint32_t part = 0; part < kVectors; ++part) {
    sums[part] = all(0);
    lowest[part] = all(1);
  }
  for (size_t position = length; position-- > first;) {
    const float share = shares[position];
    for (uint32_t part = 0; part < kVectors; ++part) {
      if (position + reach < length)
        sums[part] += load(series.points[position + reach], part * kLanes);
      if (position >= end) continue;
      // With no points outside the beam there is no fit, and no height can reach its gate.
      const Floats baseline =
          share == 0 ? all(INFINITY)
                     : (load(series.baselines[position], part * kLanes) + sums[part]) * all(share);
      store(baseline, series.baselines[position], part * kLanes);
      lowest[part] = hn::Min(lowest[part], baseline);
    }
  }
  Row least{};
  for (uint32_t part = 0; part < kVectors; ++part) {
    store(lowest[part] * load(series.means, part * kLanes), least, part * kLanes);
  }
  return least_lane(least);
}

struct Fit {
  Interval height;
  Interval chi_square;
  Interval null_chi_square;
  float least_chi_square;
  bool bounded;  // Otherwise the baseline is little but rounding, and the intervals mean nothing.
};

Fit make_fit(const PairContext& pair, const Resampled& series, uint32_t lane, uint32_t position,
             float beam_mean) {
  const GaussianPlan& plan = pair.plan().gaussians;
  const float baseline = series.baselines[position][lane];
  const float height = beam_mean / baseline - 1;
  const float* weights = pair.tables().beam.weights.data() + plan.series_length - position;

  Floats misfits = all(0);
  Floats null_misfits = all(0);
  Floats squares = all(0);
  Floats plain_misfits = all(0);
  for (uint32_t first = 0; first < plan.series_length; first += kLanes) {
    Row points{};
    for (uint32_t i = 0; i < kLanes; ++i) {
      points[i] = series.points[std::min(first + i, plan.series_length - 1)][lane];
    }
    const auto inside = hn::FirstN(kFloats, std::min(plan.series_length - first, kLanes));
    const Floats data = hn::IfThenElseZero(inside, load(points, 0) * all(1 / baseline));
    const Floats model = all(height) * hn::LoadU(kFloats, weights + first);
    const Floats weight = hn::IfThenElseZero(
        inside, all(1) / hn::MulAdd(all(2), hn::Sqrt(hn::Max(model, all(0))), all(1)));
    const Floats excess = data - all(1);
    misfits = hn::MulAdd((excess - model) * (excess - model), weight, misfits);
    null_misfits = hn::MulAdd(excess * excess, weight, null_misfits);
    squares = hn::MulAdd(data, data, squares);
    plain_misfits += hn::IfThenElseZero(inside, (excess - model) * (excess - model));
  }

  const float scale =
      static_cast<float>(series.spectra_a_point) / static_cast<float>(plan.series_length);
  const float error = error_of(pair, baseline * series.means[lane]);
  const float data_square = scale * hn::GetLane(hn::SumOfLanes(kFloats, squares));
  const float misfit = scale * hn::GetLane(hn::SumOfLanes(kFloats, misfits));
  const float null_misfit = scale * hn::GetLane(hn::SumOfLanes(kFloats, null_misfits));
  const auto points = static_cast<float>(plan.series_length);
  const float plain_misfit = hn::GetLane(hn::SumOfLanes(kFloats, plain_misfits)) / points;
  return {gaussian_height_interval(height, error), chi_square_interval(misfit, data_square, error),
          chi_square_interval(null_misfit, data_square, error),
          least_chi_square(plain_misfit, height, points / baseline, scale * points, error),
          error < kMaxSeriesError};
}

void judge_fit(PairContext& pair, uint32_t bin, uint32_t position, const Fit& fit) {
  const GaussianPlan& plan = pair.plan().gaussians;
  const BestSoFar& best = pair.findings().best();
  if (fit.least_chi_square > plan.chi_square_threshold) return;
  if (!fit.bounded) {
    pair.nominate(Nomination::kGaussian, bin, position, {-INFINITY, INFINITY}, true);
    return;
  }
  if (fit.chi_square.low > plan.chi_square_threshold ||
      fit.null_chi_square.high < pair.findings().least_null_chi_square()) {
    return;
  }
  const bool may_be_reported = fit.height.high >= plan.peak_power_threshold &&
                               fit.null_chi_square.high >= plan.null_chi_square_threshold;
  if (!may_be_reported && best.gaussian_reported) return;

  const auto score = [&](float chi_square, float null_chi_square) {
    return gaussian_evidence(plan.series_length, chi_square, null_chi_square) -
           plan.threshold_evidence;
  };
  // Where the score is flat, only this covers float64's own rounding.
  constexpr double kRounding = 1e-9;
  const double high = score(fit.chi_square.low, fit.null_chi_square.high) + kRounding;
  if (!may_be_reported && high < best.gaussian) return;
  const double low = score(fit.chi_square.high, fit.null_chi_square.low) - kRounding;
  pair.nominate(Nomination::kGaussian, bin, position,
                {std::nextafter(static_cast<float>(low), -INFINITY),
                 std::nextafter(static_cast<float>(high), INFINITY)},
                may_be_reported);
}

// What a position must reach, as screened, to be worth a fit.
struct PositionGates {
  float beam_ratio;  // The weighted mean under the beam, over the baseline.
  float
      misfit;  // The mean of (point / baseline - 1)^2 / variance, with variances that are too low.
};

constexpr float kMostGateVariance = 4;

// The null chi-square is at most spectra_a_point * misfit. The root of its data_square is at most
// the root of kMostGateVariance times that, plus the root of spectra_a_point.
PositionGates position_gates(const PairContext& pair, uint32_t spectra_a_point, float error) {
  const auto height = static_cast<float>(pair.plan().gaussians.peak_power_threshold /
                                         (pair.findings().best().gaussian_reported ? 1 : 3));
  PositionGates gates{series_sum_gate(1 + height, 1, error), 0};

  const auto run = static_cast<float>(spectra_a_point);
  const float wanted = pair.findings().least_null_chi_square();
  for (const float fraction : {0.98F, 0.9F, 0.5F}) {
    const float bound = fraction * wanted;
    const float data_norm = std::sqrt(kMostGateVariance * bound) + std::sqrt(run);
    if (chi_square_interval(bound, data_norm * data_norm, error).high < wanted) {
      gates.misfit = bound / run;
      break;
    }
  }
  return gates;
}

// How much the variances near the beam's centre take off the mean square distance from the
// baseline. A position passes the first gates by its high points there, so this rules out most of
// the rest.
HWY_INLINE Floats beam_relief(const PairContext& pair, const Resampled& series, uint32_t lane,
                              uint32_t position, Floats beam_mean) {
  const GaussianPlan& plan = pair.plan().gaussians;
  const Floats baseline = load(series.baselines[position], lane);
  const Floats root_height = hn::Sqrt(hn::Max(beam_mean / baseline - all(1), all(0)));
  const auto squared_excess = [&](uint32_t point) HWY_ATTR {
    const Floats excess = load(series.points[point], lane) - baseline;
    return excess * excess;
  };
  Floats relief = all(0);
  for (uint32_t offset = 0; offset <= plan.half_width; ++offset) {
    const Floats variance =
        hn::MulAdd(root_height, all(2 * pair.tables().beam.root_weights[offset]), all(1));
    Floats squares = squared_excess(position + offset);
    if (offset > 0) squares += squared_excess(position - offset);
    relief += squares - squares / hn::Min(variance, all(kMostGateVariance));
  }
  return relief / all(static_cast<float>(plan.series_length));
}

// For the kLanes bins from first_lane on, of which those in `live` may pass the power threshold.
void screen_positions(PairContext& pair, const Resampled& series, uint32_t first_lane,
                      uint32_t live, PositionGates gates) {
  const GaussianPlan& plan = pair.plan().gaussians;
  const float* weights = pair.tables().beam.weights.data() + plan.series_length;
  const Floats per_weight = all(static_cast<float>(1 / plan.weight_sum));
  const Floats variance = load(series.variances, first_lane);
  // The points' mean is 1, so this is their mean square distance from the baseline, less the least.
  const auto spare_distance = [&](Floats baseline) HWY_ATTR {
    return hn::MulAdd(baseline - all(1), baseline - all(1), variance) -
           all(gates.misfit) * baseline * baseline;
  };
  // They are listed first, since no processor could foresee which pass.
  std::array<uint32_t, kMaxGaussianSeriesLength> passed;
  size_t count = 0;
  for (uint32_t position = plan.first_position; position < plan.end_position; ++position) {
    passed[count] = position;
    count += static_cast<size_t>(
        (live &
         lane_bits(spare_distance(load(series.baselines[position], first_lane)) >= all(0))) != 0);
  }

  for (const uint32_t position : std::span(passed).first(count)) {
    const Floats baseline = load(series.baselines[position], first_lane);
    const Floats spare = spare_distance(baseline);
    uint32_t bits = live & lane_bits(spare >= all(0));
    Floats sum = load(series.points[position], first_lane) * all(weights[0]);
    for (uint32_t offset = 1; offset <= plan.half_width; ++offset) {
      const Floats sides = load(series.points[position - offset], first_lane) +
                           load(series.points[position + offset], first_lane);
      sum = hn::MulAdd(sides, all(weights[offset]), sum);
    }
    bits &= lane_bits(sum * per_weight >= all(gates.beam_ratio) * baseline);
    if (bits != 0 && gates.misfit > 0) {
      bits &= lane_bits(spare >= beam_relief(pair, series, first_lane, position, sum * per_weight));
    }
    if (bits == 0) continue;

    Row beam_means{};
    store(sum * per_weight, beam_means, first_lane);
    for (; bits != 0; bits &= bits - 1) {
      const uint32_t lane = first_lane + std::countr_zero(bits);
      if (series.baselines[position][lane] == 0) continue;
      judge_fit(pair, series.bins[lane], position,
                make_fit(pair, series, lane, position, beam_means[lane]));
    }
  }
}

// A bit for each searched bin that may have a point over the power threshold.
uint32_t live_lanes(PairContext& pair, const Resampled& series, float error) {
  const float gate =
      series_sum_gate(static_cast<float>(pair.plan().gaussians.power_threshold), 1, error);
  uint32_t live = 0;
  for (uint32_t lane = 0; lane < kRowLanes; ++lane) {
    const bool passes = series.peaks[lane] >= gate && pair.searches_bin(series.bins[lane]);
    live |= static_cast<uint32_t>(passes) << lane;
  }
  for (uint32_t bits = pair.findings().best().gaussian_fitted ? 0 : live; bits != 0;
       bits &= bits - 1) {
    pair.nominate(Nomination::kGaussian, series.bins[std::countr_zero(bits)],
                  Nomination::kWholeSeries, {}, true);
  }
  return live;
}

void gaussian_kernel(PairContext& pair, SeriesGroup group) {
  const GaussianPlan& plan = pair.plan().gaussians;
  if (pair.tables().means.largest == 0 || plan.first_position == plan.end_position) return;
  Resampled series;  // Not cleared: 32 KiB, mostly unused.
  series.bins = group.bins;
  series.spectra_a_point = pair.length().spectra / plan.series_length;
  resample(group.rows, plan.series_length, series);

  const float error = error_of(pair, least_lane(series.means));
  if (error > kMaxSeriesError) {
    pair.nominate_whole_pair();
    return;
  }
  const uint32_t live = live_lanes(pair, series, error);
  if (live == 0) return;

  const float baseline_error = error_of(pair, find_baselines(pair, series));
  const PositionGates gates = baseline_error < kMaxSeriesError
                                  ? position_gates(pair, series.spectra_a_point, baseline_error)
                                  : PositionGates{};
  for (uint32_t lane = 0; lane < kRowLanes; lane += kLanes) {
    screen_positions(pair, series, lane, live >> lane, gates);
  }
}

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
