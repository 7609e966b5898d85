// A cut-out is the samples around one signal, with its track. An analysis of voltages draws the
// signal's pictures from one.

#pragma once

#include <complex>
#include <vector>

#include "workunits/signals/searched_unit.h"

namespace chirpgrid {

struct PlotPoint {
  double x = 0;
  double y = 0;
};

// Where a track is at one time, which is counted as the signal's are.
struct Tangent {
  double time_s = 0;
  double frequency_hz = 0;
  double drift_hz_per_s = 0;
};

// A signal, and the unit and detection that give it its type.
struct Cutout {
  Signal signal;
  UnitFrame frame;
  v1::Detection detection;
  v1::Band band;
  uint32_t sample_count = 0;
  double duration_s = 0;  // With any padding.
  // With no smoothing, and with all that cleaning took out. Empty if they are gone.
  std::vector<std::complex<double>> samples{};
  bool was_cleaned = false;  // The search saw other samples than these.

  // A signal that cleaning measured has no coordinates in the search, but has these two.
  bool is_strong = false;
  double measured_s = 0;     // The time that its detection draws on.
  double half_width_hz = 0;  // How far its modulation reaches.

  std::vector<Tangent> track;  // At least one, in order of time. It goes on straight past its ends.

  [[nodiscard]] double rate_hz() const { return band.sample_rate_hz(); }
  [[nodiscard]] double lowest_hz() const {
    return band.base_frequency_hz() - rate_hz() / (2.0 * band.edge_divisor());
  }
  // Of the recorded samples, counted as the signal's times are.
  [[nodiscard]] TimeSpan span() const {
    return {frame.start_s, frame.start_s + std::min(frame.duration_s, duration_s)};
  }
  // The part of that in which the track lies in the unit's band.
  [[nodiscard]] TimeSpan span_in_band() const;
  [[nodiscard]] Tangent track_at(double time_s) const;
  [[nodiscard]] double frequency_at(double time_s) const { return track_at(time_s).frequency_hz; }
  // The first sample of the spectrum of that length whose middle is nearest to that time.
  [[nodiscard]] uint32_t spectrum_around(double time_s, uint32_t length) const;
  [[nodiscard]] double middle_s(uint32_t first, uint32_t length) const {
    return frame.start_s + (first + length / 2.0) / rate_hz();
  }
};

// Throws InputError if the unit lacks the signal's detection, or its samples are damaged.
Cutout make_cutout(const ResultReader& reader, const SignalToDraw& source);
// The same without samples, for a unit that holds spectra.
Cutout outline_cutout(const ResultReader& reader, const SignalToDraw& source);

struct SpectrumRequest {
  uint32_t first = 0;  // Sample.
  uint32_t length = 0;
  double center_hz = 0;  // At its middle. It comes out in bin length / 2.
  double drift_hz_per_s = 0;
  bool tapered = false;  // Where there are strong signals it always is, to keep their skirts low.
};

// Powers from the lowest frequency up.
std::vector<double> spectrum_along(const Cutout& cutout, const SpectrumRequest& request);
// With the track in the middle bin, and its drift taken out.
std::vector<double> spectrum_on_track(const Cutout& cutout, uint32_t first, uint32_t length,
                                      bool tapered = false);

// The mean of those powers that are noise, if each is a sum of this many. Never 0.
double noise_level(std::vector<double> powers, double summed);

inline constexpr double kTellingPower = 25;  // In one bin, over the noise.

// The shortest FFT in which the signal still stands well clear of the noise.
uint32_t shortest_telling_length(const Cutout& cutout);
uint32_t length_for_bursts(const Cutout& cutout);

// In bins either way from the middle. It stops short of a far stronger neighbour, which would
// flatten the plot.
int reach_clear_of_others(const std::vector<double>& powers, int own_reach, int wanted_reach);

// Keeps the highest point of each run, so that a few hundred remain and no peak is lost.
v1::SignalPlots::Curve curve_of(const std::vector<PlotPoint>& points, size_t most_points = 400);

v1::SignalPlots::Shape shape_of_tone(const std::vector<PlotPoint>& powers_by_time);

inline constexpr int kWaterfallWidth = 512;
inline constexpr int kWaterfallHeight = 384;

struct WaterfallView {
  TimeSpan span;
  double left_hz = 0;
  double right_hz = 0;
};

struct LineRange {
  int first = 0;
  int end = kWaterfallHeight;
};

// The powers of those lines of a view, from FFTs of that length that follow the track.
std::vector<double> waterfall_pixels(const Cutout& cutout, const WaterfallView& view,
                                     uint32_t length, LineRange lines);
// The track at even steps, from the top of a view to its bottom.
std::vector<Tangent> track_through(const Cutout& cutout, TimeSpan span);
// `pixels` are powers over the noise, line by line from the top.
SignalPictures paint_waterfall(const Cutout& cutout, const WaterfallView& view,
                               const std::vector<double>& pixels, double darkest_db,
                               double brightest_db);

SignalPictures draw_waterfall(const Cutout& cutout);
// `starts` are the first samples of the spectra that show the detection, in order.
v1::SignalPlots::Spectra draw_spectra(const Cutout& cutout, std::vector<uint32_t> starts);
std::vector<uint32_t> spectra_of_strong_signal(const Cutout& cutout);

}  // namespace chirpgrid
