// What a signal looks like, from the unit of the detection that gives it its type.

#pragma once

#include <optional>
#include <string>
#include <vector>

namespace chirpgrid {

struct PlotPoint {
  double x = 0;
  double y = 0;
};

// Power by frequency, rising to the right, and time, running down. The picture has no margins or
// labels, and is meant to be stretched. Frequencies and times are counted as the signal's are.
struct Waterfall {
  std::string png;
  int width = 0;
  int height = 0;
  double left_hz = 0;  // These four are its outer edges.
  double right_hz = 0;
  double top_s = 0;
  double bottom_s = 0;
  double darkest_db = 0;  // The ends of the colour scale, over the noise.
  double brightest_db = 0;
  // The drift line, as shares of the width and height from the top left. Draw it beside the
  // signal, or faintly: it would hide a weak one.
  std::vector<PlotPoint> track;
};

// The same stretch of samples as recorded, and with the signal's drift taken out. x is Hz from
// centre_hz, and y is power over the noise. A few hundred points each.
struct SpectrumPair {
  double centre_hz = 0;
  double first_s = 0;
  double last_s = 0;
  std::vector<PlotPoint> before{};
  std::vector<PlotPoint> after{};
};

// By type: a spike's or a triplet's power over time, a Gaussian's with its fitted curve, a pulse's
// folded profile, or an autocorrelation's power by delay.
struct Profile {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<PlotPoint> measured{};
  std::vector<PlotPoint> fitted{};  // Gaussians only.
};

struct SignalPictures {
  // A sentence for the reader, if there is no waterfall and no spectrum: the samples were freed or
  // are damaged. A Gaussian or a pulse from the search may still have its profile.
  std::string why_missing;
  std::optional<Waterfall> waterfall{};
  std::optional<SpectrumPair> spectra{};
  std::optional<Profile> profile{};
};

}  // namespace chirpgrid
