// Text in UTF-8, whatever the user's locale is: making it safe to show, and picking it apart.

#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace chirpgrid {

// Writes as \xNN each byte that is not UTF-8, or that belongs to a character that could move the
// cursor, end the line or turn the text round.
std::string printable(std::string_view text);

// Made printable, and cut to size between two characters.
std::string cleaned(std::string_view text, size_t max_bytes);

// The columns that printable text takes on a terminal.
size_t display_width(std::string_view text);

// For comparing text in any script without regard to case.
std::string fold_case(std::string_view text);

// Without the spaces, line ends and invisible marks at its ends, which copying and pasting adds.
std::string trimmed(std::string_view text);

// Whether it could be a key or an invitation: printable ASCII with no space.
bool is_code(std::string_view text);

// A name that somebody chose, in a form that no name which looks the same differs from by its
// spacing: trimmed, with single plain spaces, and without invisible marks. Throws
// std::invalid_argument, with a phrase such as "is blank", unless it is empty or can be seen.
std::string tidy_name(std::string_view name);

// What the first group of a POSIX regular expression matches within a line, or an empty string.
std::string first_match(const std::string& text, const char* pattern);

// "141 GiB" or "1.5 KiB".
std::string bytes_text(double bytes);

// 580 for "580.65.06", and 0 for text that starts with no number.
int leading_number(std::string_view text);

class TextTable {
 public:
  enum class Align { kLeft, kRight };
  struct Column {
    std::string heading;
    Align align = Align::kLeft;
  };

  explicit TextTable(std::vector<Column> columns);

  // Takes one cell for each column, and makes each printable.
  void add_row(std::vector<std::string> cells);

  [[nodiscard]] std::string str() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;  // The first holds the headings.
};

}  // namespace chirpgrid
