// Charts as inline SVG. Places are percentages, so a chart fills any width while its text keeps its
// size. charts.css gives the colours.

#pragma once

#include <span>
#include <string>
#include <vector>

#include "pages/html.h"

namespace chirpgrid::pages {

struct Axis {
  struct Tick {
    double value = 0;
    std::string label;
  };

  // From the left, or from the bottom.
  [[nodiscard]] double percent(double value) const { return 100 * (value - from) / (to - from); }

  double from = 0;
  double to = 1;
  std::vector<Tick> ticks;
  std::string title;
};

// With round ticks. The ends may come in either order, or be equal.
Axis number_axis(double from, double to, std::string title);

// From 0 to a round number that is at least `most`.
Axis axis_from_zero(double most, std::string title);

class Chart {
 public:
  Chart(Axis x, Axis y) : x_(std::move(x)), y_(std::move(y)) {}

  // `style` is a CSS class. A hint shows when the pointer rests on the mark.
  void add_bar(double left, double right, double height, const std::string& hint);
  void add_line(std::span<const double> x, std::span<const double> y, std::string_view style);
  void add_dot(double x, double y, double radius_px, std::string_view style,
               const std::string& hint, const std::string& url);
  void add_backdrop(const std::string& image_url);
  void add_marks(const Html& svg) { marks_ += svg; }

  // The description is for those who cannot see it.
  [[nodiscard]] Html draw(std::string_view description, std::string_view style = "") const;

 private:
  Axis x_;
  Axis y_;
  Html marks_;
};

}  // namespace chirpgrid::pages
