// Markup in which text stays text: a string gets in only by being escaped.

#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <type_traits>

namespace chirpgrid::pages {

// Safe between tags and inside quoted attributes, in HTML and in XML. What printable() would
// not print is spelled out.
std::string escaped(std::string_view text);

class Html {
 public:
  // A number keeps its type, for the sake of its format.
  template <class T>
  using Piece = std::conditional_t<std::is_arithmetic_v<T>, T, std::string>;

  Html() = default;
  // The pattern is markup, fixed when the program is compiled. Each value is escaped, unless it
  // is Html.
  template <class... Values>
  explicit Html(fmt::format_string<Piece<Values>...> pattern, const Values&... values)
      : markup_(fmt::format(pattern, piece(values)...)) {}

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  friend Html operator+(Html first, const Html& second) { return first += second; }

  [[nodiscard]] bool empty() const { return markup_.empty(); }
  [[nodiscard]] const std::string& str() const { return markup_; }

 private:
  template <class T>
  static Piece<T> piece(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else if constexpr (std::is_same_v<T, Html>) {
      return value.markup_;
    } else {
      return escaped(value);
    }
  }

  std::string markup_;
};

}  // namespace chirpgrid::pages
