// The pieces that pages are put together from. components.css styles them.

#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "chirpgrid/v1/site_signals.pb.h"
#include "chirpgrid/v1/stats.pb.h"
#include "server/base/records.h"
#include "server/web/pages/figures.h"
#include "server/web/pages/html.h"

namespace chirpgrid::server::web {

// Set apart, so that a name written from right to left cannot reorder its neighbours.
Html as_text(std::string_view text);
Html link_to(std::string_view url, std::string_view text);
// `kind` is "user", "team" or "host". With an id of 0 it is plain text.
Html profile_link(std::string_view kind, uint64_t id, std::string_view text);

Html page_heading(std::string_view eyebrow, std::string_view title, const Html& lead);
Html card(std::string_view title, const Html& content, const Html& aside = Html());
Html side_by_side(const Html& first, const Html& second, std::string_view style = "");
Html empty_state(std::string_view title, const Html& advice);
Html note(std::string_view text);
Html badge(std::string_view text, std::string_view tone = "");  // "good", "warn" or "bad"
Html time_ago(double unix_s, Time now);
Html rank_mark(uint32_t rank);
Html kind_badge(std::string_view device_kind);

struct Tile {
  std::string label;
  std::string value;
  std::string detail;
};
Html tiles(const std::vector<Tile>& figures);

// Leaves out those that have no value.
Html fact_list(const std::vector<std::pair<std::string, Html>>& facts);

struct MeterPart {
  double share = 0;
  std::string_view style;
};
// A bar of parts from the left. It only repeats what the text beside it says.
Html meter(const std::vector<MeterPart>& parts);
Html progress_meter(const v1::UnitCounts& units);

// A value of a URL's parameter, and its label.
using Choices = std::vector<std::pair<std::string, std::string>>;
Html select_field(std::string_view label, std::string_view name, const Choices& choices,
                  const Parameters& chosen);
Html input_field(std::string_view label, std::string_view name, std::string_view placeholder,
                 const Parameters& chosen);
std::string parameter_or_empty(const Parameters& parameters, std::string_view name);

// Links to the pages before and after rows [offset, offset + page_rows) of `total`.
Html pager(const Request& request, int64_t offset, int64_t page_rows, int64_t total);

// A bar for each step, of its units or its credit.
enum class Plotted : uint8_t { kUnits, kCredit };
Html history_chart(const v1::GetHistoryResponse& history, Plotted plotted);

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

// How the list of signals and a signal's own page both put things.

inline std::string signed_text(double value, int decimals) {
  const std::string digits = grouped(value, decimals);
  return value > 0 && digits != grouped(0, decimals) ? "+" + digits : digits;
}

inline std::string signal_frequency_text(const v1::SiteSignal& signal) {
  return signal.frequency_is_offset() ? signed_text(signal.frequency_hz(), 2)
                                      : grouped(signal.frequency_hz(), 2);
}

inline std::string chance_text(double chance) {
  if (chance < 1e-99) return "<1e-99";
  return chance < 1e-3 ? fmt::format("{:.0e}", chance) : fmt::format("{:.2g}", chance);
}

// To the list of its recording's signals. Empty if it has no recording.
inline Html recording_link(const v1::SiteSignal& signal) {
  if (signal.recording_id() == 0) return {};
  return link_to(fmt::format("/signals?recording_id={}", signal.recording_id()),
                 signal.recording());
}

inline Html flag_badges(const v1::SiteSignal& signal) {
  Html badges;
  for (const std::string& flag : signal.flags()) badges += badge(flag, "warn");
  return badges;
}

}  // namespace chirpgrid::server::web
