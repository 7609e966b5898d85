#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace chirpgrid {

// An element of a SETI@home file. These files look like XML but are not, so this only looks for an
// opening tag and then its closing one. It is a view of the file's text, and throws InputError.
class SahElement {
 public:
  SahElement() = default;
  explicit SahElement(std::string_view content) : whole_(content), content_(content) {}

  // The first element of this name, at any depth.
  [[nodiscard]] std::optional<SahElement> find(std::string_view name) const;
  [[nodiscard]] std::vector<SahElement> find_all(std::string_view name) const;
  [[nodiscard]] SahElement require(std::string_view name) const;

  // The number in the element of this name. One that is missing or empty is 0.
  [[nodiscard]] double number(std::string_view name) const;
  [[nodiscard]] uint32_t whole_number(std::string_view name) const;

  // Without its quotes, if it has any. Empty if there is no such attribute.
  [[nodiscard]] std::string_view attribute(std::string_view name) const;

  [[nodiscard]] std::string_view whole() const { return whole_; }  // With both tags.
  [[nodiscard]] std::string_view content() const { return content_; }
  [[nodiscard]] std::string_view text() const;  // The content less blanks at its ends.

 private:
  std::string_view whole_;
  std::string_view content_;
};

}  // namespace chirpgrid
