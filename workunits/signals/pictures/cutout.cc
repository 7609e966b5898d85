#include "workunits/signals/pictures/cutout.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <utility>

#include "workunits/dsp/dechirp.h"
#include "workunits/dsp/fft.h"
#include "workunits/formats/unit_samples.h"
#include "workunits/input_error.h"
#include "workunits/split/recorded_samples.h"

namespace chirpgrid {
namespace {

Tangent carried_to(const Tangent& tangent, double time_s) {
  return {time_s, tangent.frequency_hz + tangent.drift_hz_per_s * (time_s - tangent.time_s),
          tangent.drift_hz_per_s};
}

// The cubic that has both tangents.
Tangent between(const Tangent& a, const Tangent& b, double time_s) {
  const double length_s = b.time_s - a.time_s;
  const double x = (time_s - a.time_s) / length_s;
  const double chord = (b.frequency_hz - a.frequency_hz) / length_s;
  const double second = 3 * chord - 2 * a.drift_hz_per_s - b.drift_hz_per_s;
  const double third = a.drift_hz_per_s + b.drift_hz_per_s - 2 * chord;
  return {time_s, a.frequency_hz + length_s * x * (a.drift_hz_per_s + x * (second + x * third)),
          a.drift_hz_per_s + x * (2 * second + 3 * x * third)};
}

void follow_strong_signal(const v1::Cleaning& cleaning, const v1::StrongSignal& strong,
                          Cutout& cutout) {
  cutout.half_width_hz = strong.half_width_hz();
  const Tangent own = cutout.track.at(0);
  cutout.track.clear();
  for (const v1::StrongSignal::Point& point : strong.points()) {
    const v1::Detection& seen = cleaning.detections().at(static_cast<int>(point.detection()));
    Tangent tangent{cutout.frame.start_s + seen.time_s(), seen.detection_frequency_hz(),
                    seen.chirp_rate_hz_per_s()};
    // A track that leaves the band at one edge is reported as coming in at the other.
    const double expected_hz = carried_to(own, tangent.time_s).frequency_hz;
    tangent.frequency_hz =
        expected_hz + std::remainder(tangent.frequency_hz - expected_hz, cutout.rate_hz());
    cutout.track.push_back(tangent);
  }
}

}  // namespace

Tangent Cutout::track_at(double time_s) const {
  const auto next = std::ranges::upper_bound(track, time_s, {}, &Tangent::time_s);
  if (next == track.begin()) return carried_to(track.front(), time_s);
  if (next == track.end()) return carried_to(track.back(), time_s);
  return between(next[-1], *next, time_s);
}

TimeSpan Cutout::span_in_band() const {
  const TimeSpan whole = span();
  const auto last_inside = [&](double end_s) {
    constexpr int kSteps = 256;
    for (int step = 1; step < kSteps; ++step) {
      const double time_s = std::lerp(signal.time_s, end_s, 1.0 * step / kSteps);
      const double across = (frequency_at(time_s) - lowest_hz()) / rate_hz();
      // A steady tone may lie on the very edge.
      if (std::abs(across - 0.5) > 0.51) return time_s;
    }
    return end_s;
  };
  return whole.shared_with({last_inside(whole.first_s), last_inside(whole.last_s)});
}

uint32_t Cutout::spectrum_around(double time_s, uint32_t length) const {
  const double wanted = std::round((time_s - frame.start_s) * rate_hz() - length / 2.0);
  return static_cast<uint32_t>(std::clamp(wanted, 0.0, 1.0 * sample_count - length));
}

Cutout outline_cutout(const ResultReader& reader, const SignalToDraw& source) {
  const SearchedUnit& unit = source.unit;
  const std::vector<v1::Detection> detections = detections_of(reader, unit);
  if (source.detection >= detections.size()) {
    throw InputError("a signal names a detection that its unit lacks: restore a backup");
  }
  const Signal& signal = source.signal;
  const auto candidates = detections.size() - unit.cleaning.detections_size();
  Cutout cutout{
      .signal = signal,
      .frame = unit.frame,
      .detection = detections[source.detection],
      .band = unit.settings.band(),
      .sample_count = unit.settings.samples().count(),
      .duration_s = unit.settings.samples().count() / unit.settings.band().sample_rate_hz(),
      .was_cleaned = source.was_cleaned,
      .is_strong = source.detection >= candidates,
      .track = {{signal.time_s, signal.frequency_hz, signal.drift_hz_per_s}}};
  for (const v1::StrongSignal& strong : unit.cleaning.signals()) {
    for (const v1::StrongSignal::Point& point : strong.points()) {
      if (candidates + point.detection() != source.detection) continue;
      cutout.measured_s = point.span_s();
      follow_strong_signal(unit.cleaning, strong, cutout);
      return cutout;
    }
  }
  return cutout;
}

Cutout make_cutout(const ResultReader& reader, const SignalToDraw& source) {
  Cutout cutout = outline_cutout(reader, source);
  if (!source.recorded_samples.empty()) {
    cutout.samples = decode_recorded_samples(source.recorded_samples);
  } else if (!source.unit.settings.samples().data().empty()) {
    cutout.samples = decode_samples(source.unit.settings.samples());
  }
  return cutout;
}

std::vector<double> spectrum_along(const Cutout& cutout, const SpectrumRequest& request) {
  const double rate_hz = cutout.rate_hz();
  const double middle_s = (request.first + request.length / 2.0) / rate_hz;
  const double start_hz = request.center_hz - request.drift_hz_per_s * middle_s;
  const ChirpPhase phase{request.drift_hz_per_s / (2 * rate_hz * rate_hz),
                         (start_hz - cutout.band.base_frequency_hz()) / rate_hz};
  std::vector<std::complex<double>> turned(request.length);
  dechirp(cutout.samples, request.first, phase, turned);
  for (uint32_t i = 0; (request.tapered || cutout.was_cleaned) && i < request.length; ++i) {
    const double x = (i + 0.5) / request.length;
    const double parabola = 4 * x * (1 - x);
    turned[i] *= cutout.was_cleaned ? parabola * parabola : parabola;
  }
  std::vector<std::complex<double>> amplitudes(request.length);
  fourier_transform(turned, ExponentSign::kPositive, amplitudes);
  std::vector<double> powers(request.length);
  for (uint32_t i = 0; i < request.length; ++i) {
    powers[i] = std::norm(amplitudes[i ^ request.length / 2]);
  }
  return powers;
}

std::vector<double> spectrum_on_track(const Cutout& cutout, uint32_t first, uint32_t length,
                                      bool tapered) {
  const Tangent tangent = cutout.track_at(cutout.middle_s(first, length));
  return spectrum_along(cutout,
                        {first, length, tangent.frequency_hz, tangent.drift_hz_per_s, tapered});
}

double noise_level(std::vector<double> powers, double summed) {
  std::erase(powers, 0.0);  // Silence.
  if (powers.empty()) return 1;
  const auto middle = powers.begin() + std::ssize(powers) / 2;
  std::nth_element(powers.begin(), middle, powers.end());
  return *middle / (1 - (1 - std::numbers::ln2) / summed);
}

uint32_t shortest_telling_length(const Cutout& cutout) {
  const uint32_t length = cutout.detection.fft_length();
  const double wanted = length * kTellingPower / cutout.detection.peak_power();
  return std::bit_ceil(static_cast<uint32_t>(std::clamp<double>(wanted, 8, length)));
}

// Cleaning gives bursts the FFT that they just fill, which would blur their edges.
uint32_t length_for_bursts(const Cutout& cutout) {
  const uint32_t length = cutout.signal.fft_length;
  return cutout.is_strong ? std::max(length / 4, shortest_telling_length(cutout)) : length;
}

v1::SignalPlots::Curve curve_of(const std::vector<PlotPoint>& points, size_t most_points) {
  const auto run = static_cast<ptrdiff_t>((points.size() + most_points - 1) / most_points);
  v1::SignalPlots::Curve curve;
  for (auto first = points.begin(); first != points.end();) {
    const auto end = first + std::min(run, points.end() - first);
    const PlotPoint& highest =
        *std::ranges::max_element(std::exchange(first, end), end, {}, &PlotPoint::y);
    curve.add_x(highest.x);
    curve.add_y(highest.y);
  }
  return curve;
}

v1::SignalPlots::Shape shape_of_tone(const std::vector<PlotPoint>& powers_by_time) {
  v1::SignalPlots::Shape shape;
  shape.set_title("Power along the drift line");
  shape.set_x_label("Time, s");
  shape.set_y_label("Power over the noise");
  *shape.mutable_measured() = curve_of(powers_by_time);
  return shape;
}

}  // namespace chirpgrid
