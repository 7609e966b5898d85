#include "common/durations.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "common/text.h"

namespace chirpgrid {

std::string duration_text(double seconds) {
  const double days = seconds / (24 * 3600);
  if (seconds < 10) return fmt::format("{:.1f} s", std::max(seconds, 0.0));
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  if (seconds < 100 * 60) return fmt::format("{:.0f} min", seconds / 60);
  if (seconds < 100 * 3600) return fmt::format("{:.1f} h", seconds / 3600);
  return days < 730 ? fmt::format("{:.0f} days", days) : fmt::format("{:.1f} years", days / 365.25);
}

std::chrono::duration<double> parse_duration(const std::string& text) {
  static const RE2 term(
      R"((\d+(?:\.\d+)?)(seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d))");
  static const std::map<char, double> unit_s{{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}};
  std::string compact = fold_case(text);
  std::erase(compact, ' ');
  re2::StringPiece rest(compact);
  double seconds = 0;
  double count = 0;
  for (std::string unit; RE2::Consume(&rest, term, &count, &unit);) {
    seconds += count * unit_s.at(unit.front());
  }
  if (!rest.empty() || seconds == 0) {
    throw std::invalid_argument('"' + text +
                                "\" is not a length of time with its unit, like 45m, 2h or 1d");
  }
  return std::chrono::duration<double>(seconds);
}

}  // namespace chirpgrid
