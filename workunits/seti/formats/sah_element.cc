#include "workunits/seti/formats/sah_element.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <limits>
#include <string>

#include "workunits/input_error.h"

namespace chirpgrid {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr size_t kNowhere = std::string_view::npos;

// Some names are the beginnings of others.
size_t find_opening_tag(std::string_view text, std::string_view name) {
  const std::string start = fmt::format("<{}", name);
  for (size_t at = text.find(start); at != kNowhere; at = text.find(start, at + 1)) {
    const size_t after = at + start.size();
    if (after == text.size() || text[after] == '>' || kBlanks.find(text[after]) != kNowhere) {
      return at;
    }
  }
  return kNowhere;
}

}  // namespace

std::optional<SahElement> SahElement::find(std::string_view name) const {
  const size_t opening = find_opening_tag(content_, name);
  if (opening == kNowhere) return std::nullopt;
  const std::string closing_tag = fmt::format("</{}>", name);
  const size_t opening_end = content_.find('>', opening);
  const size_t closing = content_.find(closing_tag, opening_end);
  if (closing == kNowhere) {
    throw InputError(fmt::format("cut short or damaged: <{}> is never closed", name));
  }
  SahElement element;
  element.whole_ = content_.substr(opening, closing + closing_tag.size() - opening);
  element.content_ = content_.substr(opening_end + 1, closing - opening_end - 1);
  return element;
}

std::vector<SahElement> SahElement::find_all(std::string_view name) const {
  std::vector<SahElement> elements;
  SahElement rest = *this;
  while (const auto element = rest.find(name)) {
    elements.push_back(*element);
    rest = SahElement({element->whole_.end(), content_.end()});
  }
  return elements;
}

SahElement SahElement::require(std::string_view name) const {
  const auto element = find(name);
  if (!element) throw InputError(fmt::format("cut short or damaged: there is no <{}>", name));
  return *element;
}

double SahElement::number(std::string_view name) const {
  const std::string_view written = find(name).value_or(SahElement()).text();
  if (written.empty()) return 0;
  const std::string_view digits = written.substr(written.starts_with('+') ? 1 : 0);
  double value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error != std::errc() || end != digits.end() || !std::isfinite(value)) {
    throw InputError(
        fmt::format("<{}> holds \"{}\", which is not a number", name, written.substr(0, 40)));
  }
  return value;
}

uint32_t SahElement::whole_number(std::string_view name) const {
  constexpr uint32_t kLargest = std::numeric_limits<uint32_t>::max();
  const double value = number(name);
  if (value < 0 || value > kLargest || value != std::floor(value)) {
    throw InputError(
        fmt::format("<{}> is {}, and must be a whole number from 0 to {}", name, value, kLargest));
  }
  return static_cast<uint32_t>(value);
}

std::string_view SahElement::attribute(std::string_view name) const {
  std::string_view tag(whole_.begin(), content_.begin());
  const size_t at = tag.find(fmt::format("{}=", name));
  if (at == kNowhere) return {};
  tag.remove_prefix(tag.find_first_not_of("\"'", at + name.size() + 1));
  return tag.substr(0, tag.find_first_of("\"'> \t\r\n"));
}

std::string_view SahElement::text() const {
  const size_t first = content_.find_first_not_of(kBlanks);
  if (first == kNowhere) return {};
  return content_.substr(first, content_.find_last_not_of(kBlanks) + 1 - first);
}

}  // namespace chirpgrid
