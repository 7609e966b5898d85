#include "pages/charts.h"

#include <algorithm>
#include <cmath>

#include "common/text.h"
#include "pages/figures.h"

namespace chirpgrid::pages {
namespace {

constexpr double kMostTickGaps = 6;
constexpr size_t kLettersAcrossAPhone = 34;  // With more, a phone shows every other label.

// 1, 2 or 5 times a power of ten.
double tick_step(double span) {
  const double least = span / kMostTickGaps;
  const double decade = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * decade >= least * 0.999) return factor * decade;
  }
  return 10 * decade;
}

std::string tick_label(double value, double step) {
  if (value == 0) return "0";
  if (step >= 1e9) return grouped(value / 1e9) + "G";
  if (step >= 1e6) return grouped(value / 1e6) + "M";
  if (step >= 1e4) return grouped(value / 1e3) + "k";
  return grouped(value, std::max(0, static_cast<int>(std::ceil(-std::log10(step) - 1e-9))));
}

}  // namespace

Axis number_axis(double from, double to, std::string title) {
  if (!std::isfinite(to - from)) from = to = 0;
  if (std::abs(to - from) <= 1e-12 * std::abs(to)) {
    const double margin = std::max(1.0, 1e-9 * std::abs(to));
    from -= margin;
    to += margin;
  }
  Axis axis{from, to, {}, std::move(title)};
  const auto [low, high] = std::minmax(from, to);
  const double step = tick_step(high - low);
  for (int64_t count = std::llround(std::ceil(low / step)); count <= high / step + 1e-6; ++count) {
    axis.ticks.push_back({count * step, tick_label(count * step, step)});
  }
  return axis;
}

Axis axis_from_zero(double most, std::string title) {
  if (!(most > 0)) most = 1;
  const double step = tick_step(most);
  return number_axis(0, std::ceil(most / step) * step, std::move(title));
}

void Chart::add_bar(double left, double right, double height, const std::string& hint) {
  constexpr double kGapShare = 0.2;
  const double width = x_.percent(right) - x_.percent(left);
  const double tall = height > 0 ? std::max(y_.percent(height), 0.8) : 0;
  marks_ += Html(
      R"(<rect class="bar" x="{:.2f}%" y="{:.2f}%" width="{:.2f}%" height="{:.2f}%" rx="1.5">)"
      "<title>{}</title></rect>",
      x_.percent(left) + width * kGapShare / 2, 100 - tall, width * (1 - kGapShare), tall, hint);
}

void Chart::add_line(std::span<const double> x, std::span<const double> y, std::string_view style) {
  std::string points;
  for (size_t i = 0; i < x.size(); ++i) {
    points += fmt::format("{:.2f},{:.2f} ", x_.percent(x[i]), 100 - y_.percent(y[i]));
  }
  marks_ += Html(R"(<svg viewBox="0 0 100 100" preserveAspectRatio="none">)"
                 R"(<polyline class="{}" points="{}"/></svg>)",
                 style, points);
}

// The keyboard reaches the same links in the table.
void Chart::add_dot(double x, double y, double radius_px, std::string_view style,
                    const std::string& hint, const std::string& url) {
  marks_ += Html(R"(<a href="{}" tabindex="-1"><circle class="{}" cx="{:.2f}%" cy="{:.2f}%" )"
                 R"(r="{:.1f}"><title>{}</title></circle></a>)",
                 url, style, x_.percent(x), 100 - y_.percent(y), radius_px, hint);
}

void Chart::add_backdrop(const std::string& image_url) {
  marks_ += Html(R"(<image href="{}" width="100%" height="100%" preserveAspectRatio="none"/>)",
                 image_url);
}

Html Chart::draw(std::string_view description, std::string_view style) const {
  Html frame;
  for (const Axis::Tick& tick : y_.ticks) {
    frame += Html(R"(<line x2="100%" y1="{0:.2f}%" y2="{0:.2f}%"/>)"
                  R"(<text class="y" x="-8" y="{0:.2f}%">{1}</text>)",
                  100 - y_.percent(tick.value), tick.label);
  }
  size_t letters = 0;
  for (const Axis::Tick& tick : x_.ticks) {
    letters += display_width(tick.label) + 1;
    frame += Html(R"(<line class="x" x1="{0:.2f}%" x2="{0:.2f}%" y2="100%"/>)"
                  R"(<text class="x" x="{0:.2f}%" y="100%" dy="18">{1}</text>)",
                  x_.percent(tick.value), tick.label);
  }
  // A few long labels that lie close need as much room as more of them across the whole axis.
  if (x_.ticks.size() > 2) {
    const double gap = std::abs(x_.percent(x_.ticks[1].value) - x_.percent(x_.ticks[0].value));
    const auto label_letters = static_cast<double>(display_width(x_.ticks[1].label) + 1);
    letters = std::max(letters, static_cast<size_t>(label_letters * 100 / gap));
  }
  return Html(R"(<div class="chart {}{}"><p class="y-title">{}</p><div class="plot">)"
              R"(<svg role="img" aria-label="{}">{}{}</svg></div><p class="x-title">{}</p></div>)",
              style, letters > kLettersAcrossAPhone ? " crowded" : "", y_.title, description, frame,
              marks_, x_.title);
}

}  // namespace chirpgrid::pages
