#include "pages/frequency_scale.h"

#include <algorithm>
#include <cmath>

#include "pages/figures.h"

namespace chirpgrid::pages {
namespace {

constexpr double kNarrowestShareInFull = 2e-5;  // A label then has about seven digits.

struct HertzUnit {
  double hz = 1;
  std::string_view name;
};

HertzUnit unit_for(double hertz) {
  if (hertz >= 1e6) return {1e6, "MHz"};
  return hertz >= 1e3 ? HertzUnit{1e3, "kHz"} : HertzUnit{1, "Hz"};
}

int decimals_to_show(double step) {
  return std::clamp(static_cast<int>(std::ceil(-std::log10(step) - 1e-9)), 0, 9);
}

}  // namespace

Axis band_axis(double low_hz, double high_hz, bool is_offset) {
  const double width_hz = high_hz - low_hz;
  const double largest_hz = std::max(std::abs(low_hz), std::abs(high_hz));
  HertzUnit unit = unit_for(largest_hz);
  std::string title =
      fmt::format("{} ({})", is_offset ? "Offset from centre" : "Frequency", unit.name);
  double origin_hz = 0;
  if (width_hz > 0 && width_hz < kNarrowestShareInFull * largest_hz) {
    const double step_hz = std::pow(10, std::floor(std::log10(width_hz)));
    origin_hz = step_hz * std::round((low_hz + high_hz) / 2 / step_hz);
    const HertzUnit fine = unit_for(width_hz / 2);
    title =
        fmt::format("{} from {} {}", fine.name,
                    grouped(origin_hz / unit.hz, decimals_to_show(step_hz / unit.hz)), unit.name);
    unit = fine;
  }
  Axis axis = number_axis((low_hz - origin_hz) / unit.hz, (high_hz - origin_hz) / unit.hz, title);
  const auto to_hertz = [&](double& value) { value = origin_hz + value * unit.hz; };
  to_hertz(axis.from);
  to_hertz(axis.to);
  for (Axis::Tick& tick : axis.ticks) to_hertz(tick.value);
  return axis;
}

std::string band_text(double low_hz, double high_hz) {
  const HertzUnit unit = unit_for(std::max(std::abs(low_hz), std::abs(high_hz)));
  const int decimals = high_hz > low_hz ? decimals_to_show((high_hz - low_hz) / unit.hz / 20) : 0;
  return fmt::format("{} to {} {}", grouped(low_hz / unit.hz, decimals),
                     grouped(high_hz / unit.hz, decimals), unit.name);
}

std::string width_text(double hertz) {
  const HertzUnit unit = unit_for(hertz);
  return fmt::format("{:.4g} {}", hertz / unit.hz, unit.name);
}

}  // namespace chirpgrid::pages
