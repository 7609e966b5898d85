#include "common/durations.h"

#include <array>
#include <charconv>
#include <stdexcept>

#include "common/text.h"

namespace chirpgrid {
namespace {

// 0 for a word that is no unit.
double seconds_in_unit(const std::string& word) {
  constexpr std::array<std::pair<const char*, double>, 4> kUnits{{{"^(s|secs?|seconds?)$", 1},
                                                                  {"^(m|mins?|minutes?)$", 60},
                                                                  {"^(h|hrs?|hours?)$", 3600},
                                                                  {"^(d|days?)$", 86400}}};
  for (const auto& [spellings, seconds] : kUnits) {
    if (!first_match(word, spellings).empty()) return seconds;
  }
  return 0;
}

}  // namespace

std::chrono::duration<double> parse_duration(const std::string& text) {
  std::string rest = fold_case(text);
  std::erase(rest, ' ');
  double seconds = 0;
  while (!rest.empty()) {
    const std::string term = first_match(rest, "^([0-9]+(\\.[0-9]+)?[a-z]+)");
    double count = 0;
    const double unit_s =
        seconds_in_unit(std::from_chars(term.data(), term.data() + term.size(), count).ptr);
    if (unit_s == 0) break;
    seconds += count * unit_s;
    rest.erase(0, term.size());
  }
  if (!rest.empty() || seconds == 0) {
    throw std::invalid_argument('"' + text +
                                "\" is not a length of time with its unit, like 45m, 2h or 1d");
  }
  return std::chrono::duration<double>(seconds);
}

}  // namespace chirpgrid
