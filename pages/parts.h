// The pieces that pages are put together from. assets/components.css styles them.

#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pages/html.h"

namespace chirpgrid::pages {

// Set apart, so that a name written from right to left cannot reorder its neighbours.
Html as_text(std::string_view text);
// With an empty URL it is plain text.
Html link_to(std::string_view url, std::string_view text);
// Empty if the URL is.
Html json_link(std::string_view url);

Html page_heading(std::string_view eyebrow, std::string_view title, const Html& lead);
// For one of several things on a page. `anchor` is its id.
Html section_heading(std::string_view anchor, std::string_view eyebrow, std::string_view title,
                     const Html& lead);
Html card(std::string_view title, const Html& content, const Html& aside = Html());
Html side_by_side(const Html& first, const Html& second, std::string_view style = "");
Html empty_state(std::string_view title, const Html& advice);
Html note(std::string_view text);
Html badge(std::string_view text, std::string_view tone = "");  // "good", "warn" or "bad"

struct Tile {
  std::string label;
  std::string value;
  std::string detail;
};
Html tiles(const std::vector<Tile>& figures);

// Leaves out those that have no value.
Html fact_list(const std::vector<std::pair<std::string, Html>>& facts);

class Table {
 public:
  // `style` is CSS classes: "num" aligns right, "minor" is left out on a phone, and "name" wraps.
  struct Column {
    std::string heading;
    std::string style{};
    std::string sort_url{};
    std::string_view sorted{};  // "ascending" or "descending"
  };

  Table(std::string label, std::vector<Column> columns)
      : label_(std::move(label)), columns_(std::move(columns)) {}

  // A cell is text or Html.
  template <class... Cells>
  void add_row(const Cells&... cells) {
    add_cells({Html("{}", cells)...}, false);
  }
  void add_cells(const std::vector<Html>& cells, bool highlighted);

  [[nodiscard]] Html draw() const;

 private:
  std::string label_;
  std::vector<Column> columns_;
  Html rows_;
};

}  // namespace chirpgrid::pages
