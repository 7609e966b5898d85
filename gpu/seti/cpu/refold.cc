#include "gpu/seti/cpu/refold.h"

#include <algorithm>
#include <cmath>

namespace chirpgrid::cpu {
namespace {

Row lane_sums(const Row& a, const Row& b) {
  Row sums{};
  for (uint32_t lane = 0; lane < kRowLanes; ++lane) sums[lane] = a[lane] + b[lane];
  return sums;
}

Row lane_peaks(std::span<const Row> rows) {
  Row peaks{};
  for (const Row& row : rows) {
    for (uint32_t lane = 0; lane < kRowLanes; ++lane)
      peaks[lane] = std::max(peaks[lane], row[lane]);
  }
  return peaks;
}

// Summed in parts, to keep to kSumError.
Row lane_totals(std::span<const Row> rows) {
  constexpr size_t kRowsInPart = 128;
  Row totals{};
  for (size_t first = 0; first < rows.size(); first += kRowsInPart) {
    Row part{};
    for (size_t i = first; i < std::min(first + kRowsInPart, rows.size()); ++i) {
      part = lane_sums(part, rows[i]);
    }
    totals = lane_sums(totals, part);
  }
  return totals;
}

// The peak of the period's profile at each level. Returns the total of its first.
Row fold_peaks(std::span<const Row> rows, Period period, Row* profile, std::span<Row> peaks) {
  uint32_t length = period.profile_length();
  std::copy_n(rows.begin(), length, profile);
  for (uint32_t row = 1; row < period.base_folds; ++row) {
    const Row* stretch = &rows[period.row_start(row)];
    for (uint32_t i = 0; i < length; ++i) profile[i] = lane_sums(profile[i], stretch[i]);
  }
  const Row totals = lane_totals({profile, length});
  for (Row& peak : peaks) {
    peak = lane_peaks({profile, length});
    const Row* far = profile + (length + 1) / 2;
    length /= 2;
    for (uint32_t i = 0; i < length; ++i) profile[i] = lane_sums(profile[i], far[i]);
  }
  return totals;
}

// Makes `largest` hold the larger of itself and (sum - origin) / unit.
void raise_to(Interval& largest, Interval sum, double origin, double unit) {
  largest.low = std::max(largest.low, static_cast<float>((sum.low - origin) / unit));
  largest.high = std::max(largest.high, static_cast<float>((sum.high - origin) / unit));
}

}  // namespace

std::vector<Row> Refolder::capped_rows() const {
  const auto cap = static_cast<float>(pair_->plan().rule.pulse_power_cap);
  std::vector<Row> rows(chunk_->rows.begin(), chunk_->rows.end());
  for (Row& row : rows) {
    for (uint32_t lane = 0; lane < kRowLanes; ++lane) {
      row[lane] = std::min(row[lane], cap * chunk_->means[lane]);
    }
  }
  return rows;
}

void Refolder::refold(uint32_t family) {
  const FoldTable& table = pair_->tables().folds;
  const PeriodFamily& periods = table.families[family];
  std::vector<Row> peaks(table.levels);
  if (rows_.empty()) rows_ = capped_rows();
  for (uint32_t steps = periods.first_steps; steps <= periods.last_steps; ++steps) {
    const Period period{periods.base_folds, steps};
    const Row totals =
        fold_peaks(rows_, period, at_least(*profile_, periods.profile_length), peaks);
    judge(period, &table.thresholds[size_t{family} * table.levels], peaks, totals);
  }
}

void Refolder::judge(Period period, const double* thresholds, std::span<const Row> peaks,
                     const Row& totals) {
  const auto covered = static_cast<float>(period.base_folds * period.profile_length());
  for (uint32_t lane = 0; lane < kRowLanes; ++lane) {
    if (!pair_->searches_bin(chunk_->bins[lane])) continue;
    const float mean = chunk_->means[lane];
    const float error = series_error(mean, pair_->tables().means.largest_by_chunk[chunk_->index],
                                     pair_->length().fft_length);
    const Interval baseline =
        pair_->plan().rule.levels_profiles
            ? profile_baseline_interval(totals[lane] / mean, covered, rows_.size(), error)
            : Interval{1, 1};
    Candidate candidate{lane, period, {-INFINITY, -INFINITY}, {-INFINITY, -INFINITY}};
    for (size_t level = 0; level < peaks.size(); ++level) {
      const auto terms = static_cast<float>(period.base_folds << level);
      const Interval sum = fold_height_interval(peaks[level][lane] / mean, terms, error, baseline);
      raise_to(candidate.score, sum, terms, thresholds[level] - terms);
      raise_to(candidate.excess, sum, thresholds[level], terms);
    }
    if (pair_->plan().rule.ranks_folds_by_score) {
      candidate.excess = {candidate.score.low - 1, candidate.score.high - 1};
    }

    if (candidate.excess.high >= sure_excess_[lane]) {
      sure_excess_[lane] = std::max(sure_excess_[lane], candidate.excess.low);
      waiting_.push_back(candidate);
    } else {
      nominate(candidate, false);
    }
  }
}

void Refolder::finish() {
  for (const Candidate& candidate : waiting_) {
    nominate(candidate, candidate.excess.high >= sure_excess_[candidate.lane]);
  }
}

void Refolder::nominate(const Candidate& candidate, bool may_be_reported) {
  pair_->nominate(Nomination::kPulse, chunk_->bins[candidate.lane], chunk_->index, candidate.score,
                  may_be_reported, candidate.period);
}

}  // namespace chirpgrid::cpu
