#include "workunits/seti/check/recheck_record.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "workunits/seti/check/audit_screen.h"
#include "workunits/seti/exact/triplets.h"
#include "workunits/seti/plan/nomination.h"

namespace chirpgrid {
namespace {

// A chi-square holds roundings to float32, which the last bit of an input can tip.
constexpr double kGaussianScoreSlack = 1e-4;
// In noise, the first fit comes within a dozen pairs.
constexpr uint32_t kMaxPairsToFirstFit = 32;
constexpr uint32_t kNoPair = UINT32_MAX;

Standing standing_from(bool possible, bool certain) {
  if (certain) return Standing::kYes;
  return possible ? Standing::kBorderline : Standing::kNo;
}

Standing standing_over(double value, double threshold) {
  const double slack = kRecheckSlack * std::abs(threshold);
  return standing_from(value >= threshold - slack, value > threshold + slack);
}

// Whether a bin is among the largest distinct powers of its spectrum. Powers that are nearly equal
// may count as one value or as several.
Standing candidacy(const SpectrumPeaks& peaks, uint32_t bin, uint32_t bins) {
  const double power = peaks.power(bin);
  const double slack = kRecheckSlack * std::max(power, 1.0);
  std::vector<double> stronger;
  bool tied = false;
  for (uint32_t other = 1; other < bins; ++other) {
    if (peaks.power(other) > power + slack) {
      stronger.push_back(peaks.power(other));
    } else if (other != bin && peaks.power(other) >= power - slack) {
      tied = true;
    }
  }
  const size_t wanted = peaks.settings().per_spectrum;
  if (stronger.size() < wanted) return standing_from(true, !tied);
  std::ranges::sort(stronger, std::greater<>());
  const auto distinct_end = std::unique(stronger.begin(), stronger.end(), [](double a, double b) {
    return a - b <= kRecheckSlack * a;
  });
  return standing_from(static_cast<size_t>(distinct_end - stronger.begin()) < wanted, false);
}

Standing gaussian_thresholds(const GaussianPlan& plan, const v1::SetiRecord& gaussian) {
  return std::min(
      {standing_over(-gaussian.chi_square(), -plan.chi_square_threshold),
       standing_over(gaussian.peak_power(), plan.peak_power_threshold * gaussian.mean_power()),
       standing_over(gaussian.null_chi_square(), plan.null_chi_square_threshold)});
}

// What eligibility asks of a fit, besides passing the screens.
Standing gaussian_claim_to_best(const Plan& plan, const v1::SetiRecord& gaussian,
                                const v1::Result& result) {
  const auto& detections = result.detections();
  const auto first = std::find_if(detections.begin(), detections.end(), [](const auto& other) {
    return other.type() == v1::Detection::GAUSSIAN;
  });
  if (plan.rule.gaussians_depend_on_order && first != detections.end() &&
      !found_before(gaussian, *first)) {
    return gaussian_thresholds(plan.gaussians, gaussian);
  }
  return standing_over(-gaussian.chi_square(), -plan.gaussians.chi_square_threshold);
}

bool has_fit_at(const std::vector<GaussianFit>& fits, uint32_t position) {
  return std::ranges::count(fits, position, &GaussianFit::position) > 0;
}

// Both must hold. A borderline part excuses a record, whatever is unknown about the rest.
Standing both(Standing a, Standing b) { return std::min(a, b); }

}  // namespace

RecordKey record_key(const v1::SetiRecord& record) {
  const auto key = [&](uint32_t a, uint32_t b, uint32_t c) {
    return RecordKey(record.type(), record.pair(), record.bin(), record.position(), a, b, c);
  };
  if (record.type() == v1::Detection::TRIPLET) {
    return key(record.triplet().first(), record.triplet().middle(), record.triplet().last());
  }
  return key(record.fold().base_folds(), record.fold().period_steps(), record.fold().level());
}

double score_slack(v1::Detection::Type type) {
  return type == v1::Detection::GAUSSIAN ? kGaussianScoreSlack : kRecheckSlack;
}

bool clearly_beats(v1::Detection::Type type, double score, double rival) {
  return score - rival > score_slack(type) * std::max(std::abs(score), 1.0);
}

PairPowers& RecordChecker::powers(uint32_t pair) {
  if (!powers_ || powers_->pair() != pair) powers_.emplace(unit_, pair);
  return *powers_;
}

const SpectrumPeaks& RecordChecker::peaks(const v1::SetiRecord& record) {
  const decltype(peaks_place_) place(record.type(), record.pair(), record.position());
  if (!peaks_ || peaks_place_ != place) {
    peaks_.emplace(powers(record.pair()), record.type(), record.position());
    peaks_place_ = place;
  }
  return *peaks_;
}

const Chunk& RecordChecker::chunk(const v1::SetiRecord& record) {
  if (!chunk_ || chunk_->place.pair != record.pair() || chunk_->place.bin != record.bin() ||
      chunk_->place.position != record.position()) {
    chunk_.emplace(powers(record.pair()), record.bin(), record.position());
  }
  return *chunk_;
}

const GaussianSeries& RecordChecker::series(const v1::SetiRecord& record) {
  const SeriesPlace place(record.pair(), record.bin());
  if (!series_ || series_place_ != place) {
    series_.emplace(powers(record.pair()), record.bin());
    series_place_ = place;
  }
  return *series_;
}

std::optional<FoldPeak> RecordChecker::fold(const v1::SetiRecord& record) {
  const Period period{record.fold().base_folds(), record.fold().period_steps()};
  const Chunk& folded = chunk(record);
  if (folded.silent() || !is_trial_period(folded.length(), period) ||
      record.fold().level() >= fold_levels(folded.length())) {
    return std::nullopt;
  }
  return folder_.fold(folded, period)[record.fold().level()];
}

std::optional<v1::SetiRecord> RecordChecker::recompute(const v1::SetiRecord& claim) {
  if (!is_searched(unit_.plan, claim.type(), {claim.pair(), claim.bin(), claim.position()})) {
    return std::nullopt;
  }
  switch (claim.type()) {
    case v1::Detection::GAUSSIAN: {
      const std::optional<GaussianFit> fit = series(claim).fit_at(claim.position());
      return fit ? std::optional(series(claim).detection(*fit)) : std::nullopt;
    }
    case v1::Detection::PULSE: {
      const std::optional<FoldPeak> peak = fold(claim);
      return peak ? std::optional(folder_.detection(chunk(claim), *peak)) : std::nullopt;
    }
    case v1::Detection::TRIPLET:
      if (!is_triplet(chunk(claim), claim.triplet(), kRecheckSlack)) return std::nullopt;
      return triplet_detection(chunk(claim), claim.triplet());
    case v1::Detection::SPIKE:
      return SpectrumPeaks(powers(claim.pair()), claim.position(), std::array{claim.bin()})
          .detection(claim.bin());
    default:
      return peaks(claim).detection(claim.bin());
  }
}

Standing RecordChecker::standing(const v1::SetiRecord& record) {
  switch (record.type()) {
    case v1::Detection::GAUSSIAN: {
      const Standing thresholds = gaussian_thresholds(unit_.plan.gaussians, record);
      return thresholds == Standing::kNo ? thresholds : both(thresholds, fitted(record));
    }
    case v1::Detection::PULSE: {
      const FoldPeak peak = fold(record).value();
      return standing_over(peak.height, peak.threshold);
    }
    case v1::Detection::TRIPLET:
      return standing_from(true, is_triplet(chunk(record), record.triplet(), -kRecheckSlack));
    default: {
      const bool spike = record.type() == v1::Detection::SPIKE;
      const PeakPlan& settings = spike ? unit_.plan.spikes : unit_.plan.autocorrelations;
      const Standing threshold = standing_over(record.peak_power(), settings.threshold);
      if (threshold == Standing::kNo || (spike && unit_.plan.rule.every_bin_competes))
        return threshold;
      if (spike && is_surely_strongest(record)) return threshold;
      return both(threshold,
                  candidacy(peaks(record), record.bin(), record.fft_length() / (spike ? 1 : 2)));
    }
  }
}

// Float32 nearly always shows this, at a third of the cost.
bool RecordChecker::is_surely_strongest(const v1::SetiRecord& spike) const {
  const auto rivals = screen_spikes(unit_, spike.pair(), spike.position(), spike.peak_power());
  return rivals.size() == 1 && rivals[0].bin == spike.bin();
}

bool RecordChecker::may_be_reported(const v1::SetiRecord& record) {
  if (record.type() == v1::Detection::GAUSSIAN && is_fitted_as_usual(record)) {
    return gaussian_thresholds(unit_.plan.gaussians, record) != Standing::kNo;
  }
  return standing(record) != Standing::kNo;
}

Standing RecordChecker::eligibility(const v1::SetiRecord& gaussian, const v1::Result& result) {
  return both(gaussian_claim_to_best(unit_.plan, gaussian, result), fitted(gaussian));
}

bool RecordChecker::may_be_eligible(const v1::SetiRecord& gaussian, const v1::Result& result) {
  return gaussian_claim_to_best(unit_.plan, gaussian, result) != Standing::kNo &&
         (is_fitted_as_usual(gaussian) || fitted(gaussian) != Standing::kNo);
}

bool RecordChecker::is_fitted_as_usual(const v1::SetiRecord& gaussian) {
  return has_fit_at(series(gaussian).fits(true), gaussian.position());
}

// Whether the three screens leave the fit. This is slow, and seldom needed.
Standing RecordChecker::fitted(const v1::SetiRecord& gaussian) {
  const auto passes = [&](double slack, bool unit_has_a_fit) {
    PairPowers shifted(with_shifted_screens(slack), gaussian.pair());
    return has_fit_at(GaussianSeries(shifted, gaussian.bin()).fits(unit_has_a_fit),
                      gaussian.position());
  };
  if (passes(-kRecheckSlack, true)) return Standing::kYes;
  if (passes(kRecheckSlack, true)) return Standing::kBorderline;
  if (!unit_.plan.rule.gaussians_depend_on_order || !passes(kRecheckSlack, false))
    return Standing::kNo;
  // Only the looser screens of the unit's first fitted series leave it.
  const SeriesPlace first = first_fitted_series();
  return first < SeriesPlace(gaussian.pair(), gaussian.bin()) ? Standing::kNo : Standing::kUnknown;
}

// The first series that surely has a fit, if it comes soon.
RecordChecker::SeriesPlace RecordChecker::first_fitted_series() {
  if (first_fitted_) return *first_fitted_;
  const PreparedUnit& strict = with_shifted_screens(-kRecheckSlack);
  uint32_t pairs_tried = 0;
  for (uint32_t pair = 0; pair < strict.plan.pair_count(); ++pair) {
    if (!strict.plan.length_of(pair).gaussians) continue;
    if (++pairs_tried > kMaxPairsToFirstFit) break;
    PairPowers pair_powers(strict, pair);
    pair_powers.compute_all();
    for (uint32_t bin = 1; bin < pair_powers.length().fft_length; ++bin) {
      if (GaussianSeries(pair_powers, bin).fits(false).empty()) continue;
      return first_fitted_.emplace(pair, bin);
    }
  }
  return first_fitted_.emplace(kNoPair, 0);
}

// A positive slack lets more through.
const PreparedUnit& RecordChecker::with_shifted_screens(double slack) {
  if (!shifted_) shifted_ = unit_;
  const GaussianPlan& exact = unit_.plan.gaussians;
  shifted_->plan.gaussians.power_threshold = exact.power_threshold * (1 - slack);
  shifted_->plan.gaussians.peak_power_threshold = exact.peak_power_threshold * (1 - slack);
  return *shifted_;
}

}  // namespace chirpgrid
