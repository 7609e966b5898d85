#include "common/text.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "common/assert.h"

namespace chirpgrid {
namespace {

struct Character {
  std::string_view bytes;
  utf8proc_int32_t code = -1;  // Negative for a byte that is not UTF-8.

  // Controls, line breaks and marks that turn the direction of text could garble a terminal.
  [[nodiscard]] bool is_printable() const {
    constexpr std::array kUnsafe{UTF8PROC_CATEGORY_CN, UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_ZL,
                                 UTF8PROC_CATEGORY_ZP};
    return code >= 0 && std::ranges::count(kUnsafe, utf8proc_category(code)) == 0 &&
           !(code >= 0x202A && code <= 0x202E) && !(code >= 0x2066 && code <= 0x2069);
  }

  [[nodiscard]] bool is_space() const { return utf8proc_category(code) == UTF8PROC_CATEGORY_ZS; }

  // Soft hyphens, fillers, marks of direction and byte order, and the blank Braille pattern.
  [[nodiscard]] bool is_invisible() const {
    constexpr std::array kCodes{0xAD,   0x34F,  0x61C,  0x115F, 0x1160, 0x180E, 0x200B,
                                0x200E, 0x200F, 0x2800, 0x3164, 0xFEFF, 0xFFA0};
    return std::ranges::count(kCodes, code) > 0 || (code >= 0x2060 && code <= 0x2064);
  }

  // Joiners are invisible too, but Persian, Indic scripts and emoji need them between letters.
  [[nodiscard]] bool is_padding() const {
    const bool is_joiner = code == 0x200C || code == 0x200D;
    return code == '\t' || code == '\n' || code == '\r' || is_space() || is_invisible() ||
           is_joiner;
  }
};

// Calls `visit` with each Character of the text.
template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
  while (!text.empty()) {
    Character character;
    const utf8proc_ssize_t size_bytes = utf8proc_iterate(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &character.code);
    character.bytes = text.substr(0, std::max<utf8proc_ssize_t>(size_bytes, 1));
    text.remove_prefix(character.bytes.size());
    visit(character);
  }
}

bool is_printable_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

}  // namespace

std::string trimmed(std::string_view text) {
  std::string kept;
  size_t end = 0;
  for_each_character(text, [&](const Character& character) {
    if (!character.is_padding() || !kept.empty()) kept += character.bytes;
    if (!character.is_padding()) end = kept.size();
  });
  return kept.substr(0, end);
}

bool is_code(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter <= '~'; });
}

std::string tidy_name(std::string_view name) {
  std::string tidy;
  for_each_character(trimmed(name), [&](const Character& character) {
    if (!character.is_printable()) {
      throw std::invalid_argument("must be UTF-8 without control characters");
    }
    if (character.is_space()) {
      if (!tidy.ends_with(' ')) tidy += ' ';
    } else if (!character.is_invisible()) {
      tidy += character.bytes;
    }
  });
  const auto spaces = static_cast<size_t>(std::ranges::count(tidy, ' '));
  if (!name.empty() && display_width(tidy) == spaces) throw std::invalid_argument("is blank");
  return tidy;
}

std::string printable(std::string_view text) {
  if (is_printable_ascii(text)) return std::string(text);
  std::string safe;
  for_each_character(text, [&](const Character& character) {
    if (character.is_printable()) {
      safe += character.bytes;
    } else {
      for (const unsigned char byte : character.bytes) safe += fmt::format("\\x{:02x}", byte);
    }
  });
  return safe;
}

std::string cleaned(std::string_view text, size_t max_bytes) {
  constexpr size_t kLongestCharacter = 4;
  std::string result = printable(text.substr(0, max_bytes + kLongestCharacter));
  if (result.size() <= max_bytes) return result;
  size_t end = max_bytes;
  while ((static_cast<unsigned char>(result[end]) & 0xC0U) == 0x80U) --end;  // Inside a character.
  result.resize(end);
  return result;
}

size_t display_width(std::string_view text) {
  if (is_printable_ascii(text)) return text.size();
  size_t width = 0;
  for_each_character(text, [&](const Character& character) {
    if (character.is_printable()) width += utf8proc_charwidth(character.code);
  });
  return width;
}

std::string fold_case(std::string_view text) {
  std::string folded;
  for_each_character(text, [&](const Character& character) {
    if (character.code < 0) return void(folded += character.bytes);
    // By way of upper case, so that both of Greek's small sigmas become one.
    std::array<utf8proc_uint8_t, 4> bytes{};
    const utf8proc_int32_t code = utf8proc_tolower(utf8proc_toupper(character.code));
    folded.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
  });
  return folded;
}

std::string first_match(const std::string& text, const char* pattern) {
  RE2::Options options(RE2::POSIX);
  options.set_encoding(RE2::Options::EncodingLatin1);
  options.set_never_nl(true);
  const RE2 expression(pattern, options);
  CHIRPGRID_ASSERT(expression.NumberOfCapturingGroups() > 0);
  std::string group;
  RE2::PartialMatch(text, expression, &group);
  return group;
}

std::string bytes_text(double bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  const double steps = bytes < 100 ? 10 : 1;
  return fmt::format("{:g} {}", std::round(bytes * steps) / steps, kUnits.at(unit));
}

int leading_number(std::string_view text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

TextTable::TextTable(std::vector<Column> columns) : columns_(std::move(columns)), rows_(1) {
  for (const Column& column : columns_) rows_.front().push_back(printable(column.heading));
}

void TextTable::add_row(std::vector<std::string> cells) {
  CHIRPGRID_ASSERT(cells.size() == columns_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::string TextTable::str() const {
  std::vector<size_t> widths(columns_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], display_width(row[i]));
  }
  std::string table;
  std::string line;
  for (const auto& row : rows_) {
    line.clear();
    for (size_t i = 0; i < row.size(); ++i) {
      const size_t padding = widths[i] - display_width(row[i]);
      const size_t before = columns_[i].align == Align::kLeft ? 0 : padding;
      line.append(before, ' ').append(row[i]).append(padding - before + 2, ' ');
    }
    table.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
  }
  return table;
}

}  // namespace chirpgrid
