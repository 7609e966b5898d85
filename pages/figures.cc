#include "pages/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/utc.h"

namespace chirpgrid::pages {
namespace {

std::string without_trailing_zeros(std::string digits) {
  if (digits.find('.') == std::string::npos) return digits;
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.ends_with('.')) digits.pop_back();
  return digits;
}

}  // namespace

std::string grouped(double value, int decimals) {
  std::string digits = fmt::format("{:.{}f}", std::abs(value), decimals);
  for (size_t place = std::min(digits.find('.'), digits.size()); place > 3; place -= 3) {
    digits.insert(place - 3, ",");
  }
  const bool is_negative = value < 0 && digits.find_first_not_of("0.") != std::string::npos;
  return is_negative ? "−" + digits : digits;
}

std::string amount_text(double value) {
  if (value == 0 || !std::isfinite(value)) return grouped(value);
  const int magnitude = static_cast<int>(std::floor(std::log10(std::abs(value))));
  return grouped(value, std::clamp(2 - magnitude, 0, 6));
}

std::string count_text(double count, const std::string& noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

// Rounding never makes it look whole, or like none.
std::string percent_text(double fraction) {
  double percent = 100 * fraction;
  if (percent > 0 && percent < 0.1) return "<0.1%";
  if (percent < 100) percent = std::min(percent, 99.9);
  return without_trailing_zeros(grouped(percent, 1)) + "%";
}

std::string frequency_text(double hertz) {
  if (std::abs(hertz) >= 1e6) return without_trailing_zeros(grouped(hertz / 1e6, 2)) + " MHz";
  return without_trailing_zeros(grouped(hertz / 1e3, 2)) + " kHz";
}

std::string date_text(double unix_s) { return utc_text(unix_s, "%-d %b %Y"); }

}  // namespace chirpgrid::pages
