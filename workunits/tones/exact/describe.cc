#include "workunits/tones/exact/describe.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace chirpgrid::tones {
namespace {

// Of a tone's power, after the taper and the steps in frequency, chirp and drift.
constexpr double kShareOnPath = 0.85;
// Logarithms of a likelihood ratio. A steady tone passes the first about once in a hundred times.
// One row of a filterbank tells no drift, so there a mistake costs more.
constexpr double kLeastVoltageUnevenness = 6.5;
constexpr double kLeastPowerUnevenness = 12;
// Of the highest sum that few bits allow. Above it, all tones look alike.
constexpr double kMostTellingShare = 0.95;
constexpr int32_t kFarthestPathBeside = 256;  // In widths of a tone.
constexpr double kLeastRaisedSigmas = 3.5;
// The best of many paths is chosen with the noise beside it, so a ridge is surely a signal only
// from here.
constexpr double kSureRidgeSigmas = 7;
// Of the threshold. Where the paths beside one are raised too, noise passes more often.
constexpr double kThresholdOnARidge = 1.5;

struct RowSpan {
  int32_t first = 0;
  int32_t rows = 0;
};

// A tone that is brief, fades or curves is on its path for only some of the rows. This gives the
// run that stands out most from the others, or all rows if none does clearly.
RowSpan rows_that_show(const Plan& plan, std::span<const double> values) {
  const auto all = static_cast<int32_t>(values.size());
  // On this scale the scatter of a row hardly depends on its tone.
  std::vector<double> running{0};
  for (const double value : values)
    running.push_back(running.back() + (plan.of_voltages() ? std::sqrt(value) : value));
  const double mean = running.back() / all;
  // The path's misses add to the noise.
  const double variance = (plan.of_voltages() ? 0.5 : 1.0 / all) + std::pow(0.12 * mean, 2);
  double most = (plan.of_voltages() ? kLeastVoltageUnevenness : kLeastPowerUnevenness) +
                std::log(std::max(all / 8.0, 1.0));
  RowSpan best{0, all};
  const int32_t step = 1 + all / 128;
  for (int32_t rows = step; rows < all; rows += step) {
    const double scale = all / (2 * variance * rows * (all - rows));
    for (int32_t first = 0; first + rows <= all; first += step) {
      const double excess = std::max(running[first + rows] - running[first] - rows * mean, 0.0);
      if (scale * excess * excess <= most) continue;
      most = scale * excess * excess;
      best = {first, rows};
    }
  }
  return best;
}

// Faint Morse, speech or a scintillating line is many bins wide, and has some best path at any
// drift. The paths beside that one are then raised too.
struct Ridge {
  double half_width_bins = 0;  // It is 0 where there is none.
  double sigmas = kLeastRaisedSigmas;
  double nearest_sum = 0;  // The mean of the four nearest paths.
};

Ridge ridge_under(const Plan& plan, PathMeter& meter, const Path& path) {
  const Trial& trial = plan.trial_of(path.fan());
  const NoiseSum& noise = trial.noise;
  const auto step = static_cast<int32_t>(std::ceil(width_bins(plan, trial) / trial.point_bins));
  Ridge ridge;
  double raised_sigmas = 0;
  int32_t paths = 0;
  for (int32_t away = 2; away <= kFarthestPathBeside; away += 1 + away / 16) {
    const double sidelobe = (path.sum() - noise.mean) / std::pow(std::numbers::pi * (away - 1), 2);
    for (const int32_t side : {-1, 1}) {
      Path beside = path;
      beside.set_point(
          std::clamp(static_cast<int32_t>(path.point()) + side * away * step, 0, trial.points - 1));
      const double sum = meter.sum(beside) - sidelobe;
      if (++paths <= 4) ridge.nearest_sum += sum / 4;
      // One other line is not enough.
      raised_sigmas += std::min((sum - noise.mean) / noise.deviation, 3.0);
    }
    if (const double sigmas = raised_sigmas / std::sqrt(paths); sigmas > ridge.sigmas) {
      ridge.sigmas = sigmas;
      ridge.half_width_bins = away * step * trial.point_bins;
    }
    if (away >= 16 && ridge.half_width_bins < away * step * trial.point_bins / 2) break;
  }
  return ridge;
}

// Whether the path would pass if the ridge were the noise, as a keyed carrier's own line does.
bool stands_out_of(const Ridge& ridge, const Plan& plan, const Trial& trial, double sum) {
  const double lift = std::max(ridge.nearest_sum - trial.noise.mean, 0.0);
  return (plan.of_voltages() ? sum / (1 + lift / trial.noise.mean) : sum - lift) > trial.threshold;
}

// Sets the polarisation in which the rows of a path of voltages have most, and its C/N0. `excess`
// is what they have over the noise in all.
void measure_strongest_polarisation(const Plan& plan, PathMeter& meter, const Path& path,
                                    RowSpan span, double excess, v1::ToneResult::Tone& tone) {
  double all = 0;
  for (int32_t polarisation = 0; polarisation < plan.polarisations(); ++polarisation) {
    const std::vector<double> values = meter.row_values(path, polarisation);
    double own = 0;
    double recorded_s = 0;
    for (int32_t row = span.first; row < span.first + span.rows; ++row) {
      const double share = plan.recorded_share(row, polarisation);
      own += share > 0 ? values[row] - 1 : 0;
      recorded_s += share * plan.search().row_length_s();
    }
    all += own;
    if (own <= tone.cn0_hz() * kShareOnPath * recorded_s) continue;
    tone.set_cn0_hz(own / kShareOnPath / recorded_s);
    tone.set_polarisation(polarisation);
  }
  // Stronger tones may have given the path some of that.
  tone.set_cn0_hz(tone.cn0_hz() * excess / std::max(all, excess));
}

}  // namespace

double voltage_sum_a_hz(const Plan& plan) {
  double spectra = 0;
  for (int32_t polarisation = 0; polarisation < plan.polarisations(); ++polarisation)
    spectra += plan.recorded_rows(polarisation);
  return kShareOnPath * spectra * plan.search().row_length_s();
}

double width_bins(const Plan& plan, const Trial& trial) {
  return plan.of_voltages() ? 1 : std::hypot(plan.filters()[trial.filter].smear_bins, 1.5);
}

std::optional<v1::ToneResult::Tone> describe_tone(const Plan& plan, PathMeter& meter,
                                                  const Path& path,
                                                  std::span<const double> values) {
  const v1::ToneSearch& search = plan.search();
  const Trial& trial = plan.trial_of(path.fan());
  const PathLine line(plan, path);
  // Spans count only the live rows, since a dead one would pass for the end of any tone.
  const std::vector<int32_t> live = plan.live_rows();
  std::vector<double> live_values(live.size());
  std::ranges::transform(live, live_values.begin(), [&](int32_t row) { return values[row]; });
  const RowSpan whole{0, static_cast<int32_t>(live.size())};
  const auto share_of = [&](RowSpan span) { return 1.0 * span.rows / whole.rows; };
  const auto sum_of = [&](RowSpan span) {
    return std::reduce(&live_values[span.first], &live_values[span.first] + span.rows);
  };
  const auto power_of = [&](RowSpan span) {
    return trial.noise.part(share_of(span)).power_of(sum_of(span));
  };
  RowSpan span = rows_that_show(plan, live_values);
  // Powers of few degrees of freedom flicker. Lucky rows hold less evidence than all of them do.
  if (!plan.of_voltages() && power_of(span) < power_of(whole)) span = whole;
  const double power = std::max({power_of(span), power_of(whole), 1.0});
  const Ridge ridge = ridge_under(plan, meter, path);
  const bool is_wide =
      ridge.half_width_bins > 0 && !stands_out_of(ridge, plan, trial, sum_of(whole));
  if (is_wide && ridge.sigmas < kSureRidgeSigmas &&
      power + trial.relief < kThresholdOnARidge * search.threshold()) {
    return std::nullopt;
  }
  const double spread_bins = is_wide ? ridge.half_width_bins / 2 : 0;
  const RowSpan shown{live[span.first], live[span.first + span.rows - 1] + 1 - live[span.first]};
  const double middle_row = shown.first + shown.rows / 2.0;

  v1::ToneResult::Tone tone;
  v1::Detection& detection = *tone.mutable_detection();
  detection.set_type(v1::Detection::SPIKE);
  detection.set_fft_length(search.bins());
  detection.set_time_s(middle_row * search.row_length_s());
  detection.set_detection_frequency_hz(plan.lowest_hz() +
                                       line.bin_at(middle_row) * search.bin_hz());
  detection.set_chirp_rate_hz_per_s(line.bins_a_row * search.bin_hz() / search.row_length_s());
  detection.set_peak_power(power);
  tone.set_rows(shown.rows);
  const double excess = sum_of(span) - share_of(span) * trial.noise.mean;
  if (plan.of_voltages()) {
    measure_strongest_polarisation(plan, meter, path, shown, excess, tone);
  } else {
    const SmearFilter& filter = plan.filters()[trial.filter];
    tone.set_cn0_hz(filter.cn0_hz_for(
        std::min(excess / share_of(span), kMostTellingShare * filter.highest_sum)));
  }

  // The grid of paths sets a floor to the errors. Noise adds to it, as made-up tones show.
  const double width = width_bins(plan, trial);
  const double error_bins = std::hypot(0.4 * trial.point_bins, width * std::sqrt(0.5 / power));
  // The other rows pull at the path of a part, which may then miss it by a bin at its ends.
  const double sweep_error_bins = std::hypot(4 * error_bins, span.rows < whole.rows ? width : 0);
  tone.set_frequency_error_hz(std::hypot(error_bins, spread_bins) * search.bin_hz());
  tone.set_drift_error_hz_per_s(
      std::hypot(sweep_error_bins / shown.rows, 4 * spread_bins / plan.rows()) * search.bin_hz() /
      search.row_length_s());
  return tone;
}

}  // namespace chirpgrid::tones
