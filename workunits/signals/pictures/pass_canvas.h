// One waterfall, on which each unit paints the part that it holds.

#pragma once

#include <vector>

#include "workunits/signals/events/scan_archive.h"
#include "workunits/signals/pictures/cutout.h"

namespace chirpgrid {

class PassCanvas {
 public:
  // Of `course`, only the signal and the track count.
  PassCanvas(Cutout course, const WaterfallView& view);

  // Units may come in any order, and overlap.
  void paint(const UnitSamples& source);
  // What no unit has painted is the darkest. There is no picture if that is all of it.
  [[nodiscard]] SignalPictures finish() const;

 private:
  [[nodiscard]] double line_s() const { return view_.span.length_s() / kWaterfallHeight; }
  [[nodiscard]] double pixel_hz() const {
    return (view_.right_hz - view_.left_hz) / kWaterfallWidth;
  }
  [[nodiscard]] double time_of(int line) const {
    return view_.span.first_s + (line + 0.5) * line_s();
  }
  [[nodiscard]] LineRange lines_in(TimeSpan span) const;
  // Both give the pixels of those lines, and say how many powers each draws on.
  std::vector<double> voltage_pixels(const UnitSamples& source, LineRange lines,
                                     double& summed) const;
  std::vector<double> filterbank_pixels(const UnitSamples& source, LineRange lines,
                                        double& summed) const;
  [[nodiscard]] std::vector<double> line_of_row(const UnitRow& row) const;
  [[nodiscard]] double usual_power_on_track() const;

  Cutout course_;
  WaterfallView view_;
  std::vector<double> powers_;  // Over the noise.
  // How far each pixel lies from the edge of the unit that painted it, where its band fades.
  std::vector<float> margins_hz_;
};

}  // namespace chirpgrid
