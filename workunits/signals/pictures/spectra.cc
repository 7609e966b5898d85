// A signal's spectrum, as recorded and with its drift taken out.

#include <algorithm>
#include <cmath>

#include "workunits/signals/pictures/cutout.h"

namespace chirpgrid {
namespace {

// A taper all but hides what lies at a spectrum's ends. Four spectra in place of each weigh all
// its samples alike.
std::vector<uint32_t> staggered(const Cutout& cutout, const std::vector<uint32_t>& starts) {
  const uint32_t length = cutout.detection.fft_length();
  std::vector<uint32_t> more;
  for (const uint32_t first : starts) {
    for (const double shift : {-0.375, -0.125, 0.125, 0.375}) {
      const double middle_s = cutout.middle_s(first, length) + shift * length / cutout.rate_hz();
      more.push_back(cutout.spectrum_around(middle_s, length));
    }
  }
  return more;
}

// Along a track, or along the detection's own line.
std::vector<double> summed_spectra(const Cutout& cutout, const std::vector<uint32_t>& starts,
                                   bool dechirped) {
  const v1::Detection& d = cutout.detection;
  const uint32_t length = d.fft_length();
  const double drift_hz_per_s = dechirped ? d.chirp_rate_hz_per_s() : 0;
  std::vector<double> sum(length);
  for (const uint32_t first : starts) {
    const double after_s = cutout.middle_s(first, length) - cutout.frame.start_s - d.time_s();
    const double center_hz = d.detection_frequency_hz() + drift_hz_per_s * after_s;
    const std::vector<double> powers =
        dechirped && cutout.is_strong
            ? spectrum_on_track(cutout, first, length)
            : spectrum_along(cutout, {first, length, center_hz, drift_hz_per_s});
    for (size_t bin = 0; bin < sum.size(); ++bin) sum[bin] += powers[bin];
  }
  return sum;
}

}  // namespace

int reach_clear_of_others(const std::vector<double>& powers, int own_reach, int wanted_reach) {
  constexpr double kFarStronger = 10;
  const auto middle = static_cast<int>(powers.size() / 2);
  const double most = kFarStronger * powers[middle];
  int reach = std::min(own_reach, wanted_reach);
  while (reach < wanted_reach &&
         std::max(powers[middle - reach - 1], powers[middle + reach + 1]) < most) {
    ++reach;
  }
  return reach;
}

std::vector<uint32_t> spectra_of_strong_signal(const Cutout& cutout) {
  const v1::Detection& d = cutout.detection;
  const uint32_t length = d.fft_length();
  std::vector<uint32_t> starts;
  const double time_s = cutout.frame.start_s + d.time_s();
  if (d.type() == v1::Detection::TRIPLET) {
    for (const double away_s : {-d.period_s(), 0.0, d.period_s()}) {
      starts.push_back(cutout.spectrum_around(time_s + away_s, length));
    }
    return starts;
  }
  const double half_s = cutout.measured_s / 2;
  const TimeSpan span = cutout.span_in_band().shared_with({time_s - half_s, time_s + half_s});
  const double spectrum_s = length / cutout.rate_hz();
  const int count = std::max(static_cast<int>(span.length_s() / spectrum_s), 1);
  for (int i = 0; i < count; ++i) {
    const double middle_s = span.middle_s() + (i - (count - 1) / 2.0) * spectrum_s;
    starts.push_back(cutout.spectrum_around(middle_s, length));
  }
  return starts;
}

v1::SignalPlots::Spectra draw_spectra(const Cutout& cutout, std::vector<uint32_t> starts) {
  const v1::Detection& d = cutout.detection;
  const double spectrum_s = d.fft_length() / cutout.rate_hz();
  v1::SignalPlots::Spectra pair;
  pair.set_center_hz(d.detection_frequency_hz());
  pair.set_first_s(cutout.middle_s(starts.front(), 0));
  pair.set_last_s(cutout.middle_s(starts.back(), 0) + spectrum_s);
  // Staggered spectra overlap, so they average the noise only about twice as well.
  const double summed = static_cast<double>(starts.size()) * (cutout.was_cleaned ? 2 : 1);
  if (cutout.was_cleaned) starts = staggered(cutout, starts);
  const std::vector<double> before = summed_spectra(cutout, starts, false);
  const std::vector<double> after = summed_spectra(cutout, starts, true);
  const double noise = noise_level(after, summed);

  const double reach_hz = std::abs(d.chirp_rate_hz_per_s()) * (pair.last_s() - pair.first_s()) +
                          1.4 * cutout.half_width_hz;
  const auto middle = static_cast<int>(d.fft_length() / 2);
  const auto own_bins = static_cast<int>(std::clamp<double>(reach_hz * spectrum_s, 3, middle - 1));
  const int reach =
      d.type() == v1::Detection::AUTOCORRELATION
          ? middle - 1
          : reach_clear_of_others(after, own_bins, std::clamp(100, own_bins, middle - 1));
  const auto plot = [&](const std::vector<double>& powers) {
    std::vector<PlotPoint> points;
    for (int bin = -reach; bin <= reach; ++bin)
      points.push_back({bin / spectrum_s, powers[middle + bin] / noise});
    return curve_of(points);
  };
  *pair.mutable_before() = plot(before);
  *pair.mutable_after() = plot(after);
  return pair;
}

}  // namespace chirpgrid
