// A signal's pictures: the spectra that show it, and its power by time, by phase or by delay.

#include <bit>
#include <numeric>

#include "workunits/analysis.h"
#include "workunits/seti/exact/peaks.h"
#include "workunits/seti/exact/pulses.h"
#include "workunits/seti/follow_up/follow_up.h"
#include "workunits/seti/follow_up/nearby_tracks.h"
#include "workunits/seti/signals/result_reader.h"
#include "workunits/signals/pictures/cutout.h"

namespace chirpgrid {
namespace {

using Profile = v1::SignalPlots::Shape;

struct SetiCutout : Cutout {
  v1::Unit settings;
  Plan plan;
  v1::SetiRecord record;  // It is empty for a strong signal, which the search did not see.
};

constexpr uint32_t kNoiseReachBins = 128;  // A recording's noise is level only nearby.
constexpr int kGaussianPoints = 64;
constexpr double kMostPhaseBins = 200;

// The signal's power in a spectrum that has its track in the middle.
double power_on_track(const Cutout& cutout, std::span<const double> powers) {
  if (cutout.signal.broadband) {
    return std::reduce(powers.begin(), powers.end()) / static_cast<double>(powers.size());
  }
  const size_t middle = powers.size() / 2;
  const double half_width_bins = cutout.half_width_hz / cutout.rate_hz() * 2.0 * middle;
  // A strong track may bend off the line, and can afford the noise of more bins.
  const size_t bend_bins = cutout.signal.power > 300 ? 3 : 0;
  const size_t reach =
      std::min(cutout.is_strong ? static_cast<size_t>(half_width_bins) : bend_bins, middle - 1);
  return std::ranges::max(powers.subspan(middle - reach, 2 * reach + 1));
}

// Over the noise, in spectra of this length. Tapered ones overlap, or bursts could fall between.
std::vector<PlotPoint> powers_along_track(const Cutout& cutout, uint32_t length, TimeSpan span) {
  const uint32_t hop = cutout.was_cleaned ? length / 4 : length;
  const auto samples_to = [&](double time_s) {
    return static_cast<uint32_t>((time_s - cutout.frame.start_s) * cutout.rate_hz() + 1e-3);
  };
  const uint32_t start =
      std::min(samples_to(span.first_s) / hop * hop, cutout.sample_count - length);
  const uint32_t end = std::max(samples_to(span.last_s), start + length);
  const uint32_t reach = std::min(kNoiseReachBins, length / 2);
  std::vector<PlotPoint> points;
  std::vector<double> nearby;
  for (uint32_t first = start; first + length <= end; first += hop) {
    const std::vector<double> powers = spectrum_on_track(cutout, first, length);
    points.push_back({cutout.middle_s(first, length), power_on_track(cutout, powers)});
    if ((first - start) % length != 0) continue;
    nearby.insert(nearby.end(), powers.begin() + length / 2 - reach,
                  powers.begin() + length / 2 + reach);
  }
  const double noise = noise_level(std::move(nearby), 1);
  for (PlotPoint& point : points) point.y /= noise;
  return points;
}

// The mean power in each of that many equal parts of a span, less those that have no point.
std::vector<PlotPoint> averaged(const std::vector<PlotPoint>& points, TimeSpan span, int parts) {
  const double part_s = span.length_s() / parts;
  std::vector<double> sums(parts);
  std::vector<int> counts(parts);
  for (const PlotPoint& point : points) {
    const int part = std::clamp(static_cast<int>((point.x - span.first_s) / part_s), 0, parts - 1);
    sums[part] += point.y;
    ++counts[part];
  }
  std::vector<PlotPoint> means;
  for (int part = 0; part < parts; ++part) {
    if (counts[part] == 0) continue;
    means.push_back({span.first_s + (part + 0.5) * part_s, sums[part] / counts[part]});
  }
  return means;
}

TimeSpan span_around_signal(const Cutout& cutout, double half_s) {
  const double time_s = cutout.signal.time_s;
  return cutout.span_in_band().shared_with({time_s - half_s, time_s + half_s});
}

Profile profile_of(const char* title, const char* x_label, const char* y_label,
                   const std::vector<PlotPoint>& measured) {
  Profile profile;
  profile.set_title(title);
  profile.set_x_label(x_label);
  profile.set_y_label(y_label);
  *profile.mutable_measured() = curve_of(measured);
  return profile;
}

Profile power_over_time(const Cutout& cutout, uint32_t length, TimeSpan span) {
  return shape_of_tone(powers_along_track(cutout, length, span));
}

Profile power_of_tone(const Cutout& cutout) {
  const Signal& signal = cutout.signal;
  const double half_s = std::max(100 / signal.resolution_hz, 8 * cutout.measured_s);
  const TimeSpan span = span_around_signal(cutout, half_s);
  // A strong one can afford to show its keying.
  const double spectra = cutout.is_strong ? 256 : 64;
  const uint32_t steady =
      std::bit_floor(static_cast<uint32_t>(span.length_s() * cutout.rate_hz() / spectra));
  return power_over_time(
      cutout, std::clamp(steady, shortest_telling_length(cutout), signal.fft_length), span);
}

Profile gaussian_profile(const std::vector<PlotPoint>& measured,
                         const std::vector<PlotPoint>& fitted) {
  Profile profile = profile_of("Power as the beam passes, and the fitted curve", "Time, s",
                               "Power over the noise", measured);
  *profile.mutable_fitted() = curve_of(fitted, fitted.size());
  return profile;
}

double gaussian_share(double from_middle, double half_width) {
  return std::exp2(-std::pow(from_middle / half_width, 2));
}

// As the result holds it.
Profile reported_gaussian(const SetiCutout& cutout) {
  const v1::SetiRecord& d = cutout.record;
  const auto points = static_cast<int>(d.profile().size());
  const double point_s = cutout.sample_count / cutout.rate_hz() / points;
  const auto time_at = [&](double point) { return cutout.frame.start_s + (point + 0.5) * point_s; };
  std::vector<PlotPoint> measured;
  std::vector<PlotPoint> fitted;
  for (int i = 0; i < points; ++i) {
    const double power = static_cast<uint8_t>(d.profile()[i]) / 255.0 * d.max_power();
    measured.push_back({time_at(i), power / d.mean_power()});
  }
  for (int quarter = 0; quarter <= 4 * (points - 1); ++quarter) {
    const double share = gaussian_share(quarter / 4.0 - d.position(), d.sigma());
    fitted.push_back({time_at(quarter / 4.0), 1 + d.peak_power() / d.mean_power() * share});
  }
  return gaussian_profile(measured, fitted);
}

// The curve has the detection's time and width, and the height that fits the samples best.
Profile gaussian_in_samples(const SetiCutout& cutout) {
  const v1::Detection& d = cutout.detection;
  const double unit_s = cutout.sample_count / cutout.rate_hz();
  const double half_width_s =
      cutout.is_strong ? cutout.measured_s / 2
                       : cutout.record.sigma() * unit_s / cutout.plan.gaussians.series_length;
  const TimeSpan span = cutout.span_in_band();
  const auto point_samples =
      static_cast<uint32_t>(span.length_s() * cutout.rate_hz() / kGaussianPoints);
  const uint32_t length = std::clamp(std::bit_floor(point_samples), 8U, d.fft_length());
  const auto share_at = [&](double time_s) {
    return gaussian_share(time_s - cutout.frame.start_s - d.time_s(), half_width_s);
  };
  std::vector<PlotPoint> fitted;
  const std::vector<PlotPoint> measured =
      averaged(powers_along_track(cutout, length, span), span, kGaussianPoints);
  double overlap = 0;
  double squares = 0;
  for (const PlotPoint& point : measured) {
    overlap += (point.y - 1) * share_at(point.x);
    squares += std::pow(share_at(point.x), 2);
  }
  for (int quarter = 0; quarter <= 4 * kGaussianPoints; ++quarter) {
    const double time_s = std::lerp(span.first_s, span.last_s, quarter / 4.0 / kGaussianPoints);
    fitted.push_back({time_s, 1 + overlap / squares * share_at(time_s)});
  }
  return gaussian_profile(measured, fitted);
}

PreparedUnit prepared_unit_of(const SetiCutout& cutout) {
  PreparedUnit unit{cutout.settings, cutout.plan, cutout.samples};
  smooth_baseline(unit.settings.narrowband(), unit.samples.values());
  return unit;
}

// A result leaves long profiles out.
std::string refolded(const SetiCutout& cutout) {
  const v1::SetiRecord& d = cutout.record;
  PreparedUnit unit = prepared_unit_of(cutout);
  unit.plan.pulses.max_profile_length = d.profile_length() + 1;
  const Chunks& chunks = unit.plan.length_of(d.pair()).chunks;
  std::vector<double> powers(chunks.length);
  dechirped_powers(unit.samples, chunks.start(d.position()) * d.fft_length(),
                   track_of(unit.plan.band, d).phase(unit.plan.band), d.fft_length(), powers);
  const Chunk chunk(unit.plan, place_of(d), std::move(powers));
  PulseFolder folder;
  const Period period{d.fold().base_folds(), d.fold().period_steps()};
  return folder.detection(chunk, folder.fold(chunk, period).at(d.fold().level())).profile();
}

// From least to most, as a result holds them.
std::vector<double> reported_fold(const SetiCutout& cutout) {
  std::string levels = cutout.record.profile();
  if (levels.empty() && !cutout.samples.empty()) levels = refolded(cutout);
  std::vector<double> shares;
  for (const char level : levels) shares.push_back(static_cast<uint8_t>(level) / 255.0);
  return shares;
}

std::vector<double> fold_of_samples(const SetiCutout& cutout) {
  const v1::Detection& d = cutout.detection;
  const uint32_t length = length_for_bursts(cutout);
  const double folded_s =
      cutout.is_strong
          ? cutout.measured_s
          : cutout.plan.length_of(cutout.record.pair()).chunks.length / cutout.signal.resolution_hz;
  std::vector<PlotPoint> points =
      powers_along_track(cutout, length, span_around_signal(cutout, folded_s / 2));
  for (PlotPoint& point : points) point.x = std::fmod(point.x, d.period_s());
  const double bins = std::clamp(2 * d.period_s() * cutout.rate_hz() / length, 2.0, kMostPhaseBins);
  points = averaged(points, {0, d.period_s()}, static_cast<int>(bins));
  const auto [least, most] = std::ranges::minmax(points, {}, &PlotPoint::y);
  std::vector<double> shares;
  shares.reserve(points.size());
  for (const PlotPoint& point : points) {
    shares.push_back(most.y > least.y ? (point.y - least.y) / (most.y - least.y) : 0);
  }
  return shares;
}

// The middle of the run around the peak that stays above half its height.
size_t middle_of_peak(const std::vector<double>& levels) {
  const size_t count = levels.size();
  const size_t peak = count + (std::ranges::max_element(levels) - levels.begin());
  size_t first = peak;
  size_t last = peak;
  while (last - first + 1 < count && levels[(first - 1) % count] > 0.5) --first;
  while (last - first + 1 < count && levels[(last + 1) % count] > 0.5) ++last;
  return (first + last) / 2;
}

std::optional<Profile> folded_profile(const Cutout& cutout, const std::vector<double>& levels) {
  if (levels.empty()) return std::nullopt;
  const size_t count = levels.size();
  const size_t peak = middle_of_peak(levels);
  std::vector<PlotPoint> measured;
  for (size_t i = 0; i < count; ++i) {
    const double phase = (static_cast<double>(i) + 0.5) / static_cast<double>(count);
    measured.push_back(
        {phase * cutout.signal.period_s, levels[(i + peak + count - count / 2) % count]});
  }
  return profile_of("Folded profile", "Time within the period, s", "Power, from least to most",
                    measured);
}

Profile power_by_delay(const SetiCutout& cutout) {
  const v1::SetiRecord& d = cutout.record;
  const PreparedUnit unit = prepared_unit_of(cutout);
  PairPowers powers(unit, d.pair());
  const SpectrumPeaks lags(powers, v1::Detection::AUTOCORRELATION, d.position());
  std::vector<PlotPoint> measured;
  for (uint32_t lag = 1; lag < d.fft_length() / 2; ++lag) {
    measured.push_back({lag / cutout.rate_hz(), lags.power(lag)});
  }
  return profile_of("Autocorrelation", "Delay, s", "Power over the mean", measured);
}

std::optional<Profile> draw_profile(const SetiCutout& cutout) {
  const Signal& signal = cutout.signal;
  if (cutout.is_strong && cutout.samples.empty()) return std::nullopt;
  // A result's own profile shows the recording only if nothing was taken out.
  const bool redraw = cutout.is_strong || (cutout.was_cleaned && !cutout.samples.empty());
  if (signal.type == v1::Detection::GAUSSIAN) {
    return redraw ? gaussian_in_samples(cutout) : reported_gaussian(cutout);
  }
  if (signal.type == v1::Detection::PULSE) {
    return folded_profile(cutout, redraw ? fold_of_samples(cutout) : reported_fold(cutout));
  }
  if (cutout.samples.empty()) return std::nullopt;
  if (signal.type == v1::Detection::AUTOCORRELATION) return power_by_delay(cutout);
  if (signal.type == v1::Detection::SPIKE) return power_of_tone(cutout);
  const double half_s = 2.5 * signal.period_s + 8 / signal.resolution_hz;
  return power_over_time(cutout, length_for_bursts(cutout), span_around_signal(cutout, half_s));
}

// The spectra that the search made the detection from.
std::vector<uint32_t> spectra_of_detection(const SetiCutout& cutout) {
  const v1::SetiRecord& d = cutout.record;
  const LengthPlan& length = cutout.plan.length_of(d.pair());
  uint32_t first = d.position();
  uint32_t count = 1;
  if (d.type() == v1::Detection::TRIPLET) {
    first = length.chunks.start(d.position());
    return {first + d.triplet().first(), first + d.triplet().middle(), first + d.triplet().last()};
  }
  if (d.type() == v1::Detection::PULSE) {
    first = length.chunks.start(d.position());
    count = length.chunks.length;
  } else if (d.type() == v1::Detection::GAUSSIAN) {
    const GaussianPlan& shape = cutout.plan.gaussians;
    const uint32_t run = length.spectra / shape.series_length;
    first = (d.position() - shape.half_width) * run;
    count = std::min((2 * shape.half_width + 1) * run, length.spectra - first);
  }
  std::vector<uint32_t> spectra(count);
  std::iota(spectra.begin(), spectra.end(), first);
  return spectra;
}

std::vector<uint32_t> starts_of_spectra(const SetiCutout& cutout) {
  if (cutout.is_strong) return spectra_of_strong_signal(cutout);
  std::vector<uint32_t> starts = spectra_of_detection(cutout);
  for (uint32_t& start : starts) start *= cutout.detection.fft_length();
  return starts;
}

}  // namespace

SignalPictures SetiResultReader::draw(const SignalToDraw& source) const {
  const v1::Unit& settings = source.unit.settings;
  SetiCutout cutout{make_cutout(*this, source), settings, make_plan(settings), {}};
  if (!cutout.is_strong) {
    cutout.record = final_detections(parse_message<v1::Result>(source.unit.records))
                        .at(static_cast<int>(source.detection));
  }
  SignalPictures pictures;
  if (!cutout.samples.empty()) {
    pictures = draw_waterfall(cutout);
    *pictures.plots.mutable_spectra() = draw_spectra(cutout, starts_of_spectra(cutout));
  }
  if (const auto profile = draw_profile(cutout)) *pictures.plots.mutable_shape() = *profile;
  return pictures;
}

}  // namespace chirpgrid
