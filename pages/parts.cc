#include "pages/parts.h"

namespace chirpgrid::pages {

Html as_text(std::string_view text) { return Html("<bdi>{}</bdi>", text); }

Html link_to(std::string_view url, std::string_view text) {
  if (url.empty()) return as_text(text);
  return Html(R"(<a href="{}">{}</a>)", url, as_text(text));
}

Html json_link(std::string_view url) { return url.empty() ? Html() : link_to(url, "JSON"); }

Html page_heading(std::string_view eyebrow, std::string_view title, const Html& lead) {
  const Html above = eyebrow.empty() ? Html() : Html(R"(<p class="eyebrow">{}</p>)", eyebrow);
  return Html(R"(<div class="heading">{}<h1>{}</h1><p class="lead">{}</p></div>)", above,
              as_text(title), lead);
}

Html section_heading(std::string_view anchor, std::string_view eyebrow, std::string_view title,
                     const Html& lead) {
  return Html(R"(<div class="heading section" id="{}"><p class="eyebrow">{}</p><h2>{}</h2>)"
              R"(<p class="lead">{}</p></div>)",
              anchor, eyebrow, as_text(title), lead);
}

Html card(std::string_view title, const Html& content, const Html& aside) {
  return Html(R"(<section class="card"><div class="card-head"><h2>{}</h2><div>{}</div></div>)"
              "{}</section>\n",
              title, aside, content);
}

Html side_by_side(const Html& first, const Html& second, std::string_view style) {
  return Html(R"(<div class="pair {}">{}{}</div>)", style, first, second);
}

Html empty_state(std::string_view title, const Html& advice) {
  return Html(R"(<div class="empty"><strong>{}</strong><p>{}</p></div>)", title, advice);
}

Html note(std::string_view text) { return Html(R"(<p class="note">{}</p>)", text); }

Html badge(std::string_view text, std::string_view tone) {
  return Html(R"(<span class="badge {}">{}</span> )", tone, text);
}

Html tiles(const std::vector<Tile>& figures) {
  Html all;
  for (const Tile& tile : figures) {
    all += Html(R"(<div><dt>{}</dt><dd class="value">{}</dd><dd>{}</dd></div>)", tile.label,
                tile.value, tile.detail);
  }
  return Html("<dl class=\"tiles\">{}</dl>\n", all);
}

Html fact_list(const std::vector<std::pair<std::string, Html>>& facts) {
  Html all;
  for (const auto& [label, value] : facts) {
    if (!value.empty()) all += Html("<dt>{}</dt><dd>{}</dd>", label, value);
  }
  return Html(R"(<dl class="facts">{}</dl>)", all);
}

void Table::add_cells(const std::vector<Html>& cells, bool highlighted) {
  Html row;
  for (size_t i = 0; i < cells.size(); ++i) {
    row += Html(R"(<td class="{}">{}</td>)", columns_.at(i).style, cells[i]);
  }
  rows_ += Html("<tr{}>{}</tr>\n", highlighted ? Html(R"( id="chosen")") : Html(), row);
}

Html Table::draw() const {
  Html headings;
  for (const Column& column : columns_) {
    headings += Html(R"(<th scope="col" class="{}"{}>{}</th>)", column.style,
                     column.sorted.empty() ? Html() : Html(R"( aria-sort="{}")", column.sorted),
                     column.sort_url.empty() ? Html("{}", column.heading)
                                             : link_to(column.sort_url, column.heading));
  }
  return Html(R"(<div class="table"><table aria-label="{}"><thead><tr>{}</tr></thead>)"
              "<tbody>\n{}</tbody></table></div>",
              label_, headings, rows_);
}

}  // namespace chirpgrid::pages
