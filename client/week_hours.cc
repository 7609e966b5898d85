#include "client/week_hours.h"

#include <array>
#include <ctime>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "common/os.h"
#include "common/text.h"

namespace chirpgrid {
namespace {

std::optional<int> parse_weekday(const std::string& word) {
  constexpr std::array kDays{"sunday",   "monday", "tuesday", "wednesday",
                             "thursday", "friday", "saturday"};
  for (int day = 0; day < 7 && word.size() >= 3; ++day) {
    if (fold_case(kDays[day]).starts_with(fold_case(word))) return day;
  }
  return std::nullopt;
}

std::optional<int> parse_minute_of_day(const std::string& word) {
  if (first_match(word, "^(([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00)$").empty()) return std::nullopt;
  return leading_number(word) * 60 + leading_number(word.substr(word.size() - 2));
}

using Range = std::pair<int, int>;

// Each of the times holds on each of the days.
struct Span {
  std::vector<Range> days;
  std::vector<Range> times;

  [[nodiscard]] bool has_both() const { return !days.empty() && !times.empty(); }
};

// What stands between two commas.
struct Piece : Span {
  bool starts_with_days = false;
  bool ends_with_days = false;
};

std::optional<Piece> parse_piece(const std::string& text) {
  Piece piece;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    const std::string first = word.substr(0, word.find('-'));
    const std::string last = word.substr(word.find('-') + 1);
    if (auto from = parse_weekday(first), to = parse_weekday(last);
        from && to && piece.days.empty()) {
      piece.days = {{*from, *to}};
      piece.starts_with_days = piece.times.empty();
      piece.ends_with_days = true;
    } else if (auto start = parse_minute_of_day(first), end = parse_minute_of_day(last);
               start && end && start != end && piece.times.empty()) {
      piece.times = {{*start, *end}};
      piece.ends_with_days = false;
    } else {
      return std::nullopt;
    }
  }
  if (piece.days.empty() && piece.times.empty()) return std::nullopt;
  return piece;
}

// A comma between two days, or between two times, makes a list. Any other starts a new span.
std::vector<Span> parse_spans(const std::string& text) {
  std::vector<Span> spans;
  bool after_days = false;
  std::istringstream pieces(text + ',');
  for (std::string words; std::getline(pieces, words, ',');) {
    const std::optional<Piece> piece = parse_piece(words);
    if (!piece) {
      throw std::invalid_argument(
          '"' + text + R"(" is not like "mon-fri 22:00-07:00", "wed,fri 9:00-17:00" or "sat-sun")");
    }
    if (!spans.empty() && spans.back().times.empty() && piece->days.empty()) {
      throw std::invalid_argument(
          '"' + text +
          "\" has a comma between days and times. Leave it out for those times on "
          "those days, or write a semicolon for whole days as well as those times on every day");
    }
    const bool goes_on = !spans.empty() && piece->starts_with_days == after_days &&
                         !(spans.back().has_both() && piece->has_both());
    Span& span = goes_on ? spans.back() : spans.emplace_back();
    span.days.insert(span.days.end(), piece->days.begin(), piece->days.end());
    span.times.insert(span.times.end(), piece->times.begin(), piece->times.end());
    after_days = piece->ends_with_days;
  }
  return spans;
}

}  // namespace

WeekHours::WeekHours(const std::vector<std::string>& entries) {
  if (entries.empty()) minutes_.set();
  for (const std::string& entry : entries) {
    std::istringstream parts(entry + ';');
    for (std::string part; std::getline(parts, part, ';');) {
      for (Span& span : parse_spans(part)) {
        if (span.days.empty()) span.days = {{0, 6}};
        if (span.times.empty()) span.times = {{0, kMinutesInDay}};
        for (const Range& days : span.days) {
          for (const Range& times : span.times) add(days, times);
        }
      }
    }
  }
}

void WeekHours::add(std::pair<int, int> days, std::pair<int, int> minutes_of_day) {
  const auto [first_day, last_day] = days;
  auto [start, end] = minutes_of_day;
  if (end < start) end += kMinutesInDay;
  for (int day = first_day; day <= first_day + (last_day - first_day + 7) % 7; ++day) {
    for (int minute = start; minute < end; ++minute) {
      minutes_.set((day * kMinutesInDay + minute) % kMinutesInWeek);
    }
  }
}

bool WeekHours::contains(std::chrono::system_clock::time_point time) const {
  if (minutes_.all()) return true;
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  const std::tm local = local_time_of(seconds);
  return minutes_[local.tm_wday * kMinutesInDay + local.tm_hour * 60 + local.tm_min];
}

}  // namespace chirpgrid
