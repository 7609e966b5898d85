// Tables for people to read.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "common/parallel.h"
#include "common/text.h"
#include "workunits/signals/coverage/reports.h"
#include "workunits/signals/exports/export.h"
#include "workunits/signals/exports/row_fields.h"
#include "workunits/signals/exports/row_lines.h"
#include "workunits/signals/labels.h"

namespace chirpgrid {
namespace {

std::string origin_of(const SignalRow& row) { return row.recording_id ? row.recording : row.unit; }

template <class Number>
std::string number_or_blank(const std::optional<Number>& value) {
  return value ? std::to_string(static_cast<int64_t>(*value)) : "";
}

std::vector<std::string> table_cells(const SignalRow& row, bool with_origin) {
  const Signal& signal = row.signal;
  std::vector<std::string_view> flags;
  for (const Flag flag : row.flags) flags.push_back(flag_name(flag));
  const double period_s = signal.period_s + signal.delay_s;  // No type has both.
  constexpr size_t kShownNoteBytes = 200;
  const Barycentric at_rest = row.barycentric.value_or(Barycentric{});
  const auto if_corrected = [&](const std::string& text) {
    return row.barycentric && !row.is_barycentric ? text : "";
  };
  return {std::to_string(number(row.id)),
          std::string(detection_type_name(signal.type)),
          rounded(signal.frequency_hz, signal.frequency_error_hz, row.frequency_is_offset),
          fmt::format("{:.2f}", signal.time_s),
          drift_text(signal.drift_hz_per_s, signal.drift_error_hz_per_s),
          fmt::format("{:.1f}", signal.power),
          period_s > 0 ? fmt::format("{:.4g}", period_s) : "",
          signal.noise_chance < 1e-9 ? "<1e-9" : fmt::format("{:.2g}", signal.noise_chance),
          fmt::format("{}", fmt::join(flags, " ")),
          with_origin ? origin_of(row) : "",
          signal.cn0_hz > 0 ? fmt::format("{:.1f}", signal.cn0_db_hz()) : "",
          number_or_blank(row.polarisation),
          number_or_blank(row.image_of),
          number_or_blank(row.off_target_recording),
          if_corrected(rounded(at_rest.frequency_hz, signal.frequency_error_hz, false)),
          if_corrected(drift_text(at_rest.drift_hz_per_s, signal.drift_error_hz_per_s)),
          if_corrected(fmt::format("{:+.4f}", at_rest.earth_drift_hz_per_s)),
          std::string(row.label == Label::kNone ? "" : label_name(row.label)),
          cleaned(row.note, kShownNoteBytes) +
              (printable(row.note).size() > kShownNoteBytes ? "..." : "")};
}

// A column after the flags is left out if it is empty throughout.
TextTable signal_table(const std::vector<SignalRow>& rows, bool with_origin) {
  constexpr auto kRight = TextTable::Align::kRight;
  constexpr std::ptrdiff_t kColumnsAlwaysShown = 9;
  std::vector<TextTable::Column> columns{{"id", kRight},
                                         {"type"},
                                         {"frequency Hz", kRight},
                                         {"at s", kRight},
                                         {"drift Hz/s", kRight},
                                         {"power", kRight},
                                         {"period s", kRight},
                                         {"noise chance", kRight},
                                         {"flags"},
                                         {"in"},
                                         {"C/N0 dB-Hz", kRight},
                                         {"pol", kRight},
                                         {"image of", kRight},
                                         {"off-target in", kRight},
                                         {"barycentric Hz", kRight},
                                         {"barycentric Hz/s", kRight},
                                         {"Earth Hz/s", kRight},
                                         {"label"},
                                         {"note"}};
  std::vector<std::vector<std::string>> lines(rows.size());
  in_parallel(rows.size(), kLeastRowsAThread, [&](size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) lines[i] = table_cells(rows[i], with_origin);
  });
  for (auto column = std::ssize(columns) - 1; column >= kColumnsAlwaysShown; --column) {
    if (std::ranges::all_of(lines, [&](const auto& cells) { return cells[column].empty(); })) {
      columns.erase(columns.begin() + column);
      for (std::vector<std::string>& cells : lines) cells.erase(cells.begin() + column);
    }
  }
  TextTable table(columns);
  for (std::vector<std::string>& cells : lines) table.add_row(std::move(cells));
  return table;
}

std::string_view frames_text(const std::vector<SignalRow>& rows) {
  const auto barycentric = std::ranges::count_if(rows, &SignalRow::is_barycentric);
  if (barycentric == 0) return "topocentric";
  return barycentric == std::ssize(rows) ? "barycentric, as in the file"
                                         : "topocentric, unless their file is barycentric";
}

void export_table(const SignalExport& job) {
  const WorkTally& work = job.work;
  const std::vector<SignalRow> rows = list_signals(job.catalogue, job.query);
  const int64_t total = std::ssize(rows) + job.rows_past_limit;
  if (!work.searches.empty()) fmt::print(job.out, "{}\n\n", fmt::join(heading_lines(work), "\n"));
  if (rows.empty()) {
    return fmt::print(job.out, "No signals{}.\n",
                      work.leaves_something_out() ? " in what was searched, which is not all" : "");
  }
  const bool one_origin = std::ranges::all_of(
      rows, [&](const SignalRow& row) { return origin_of(row) == origin_of(rows[0]); });
  const TextTable table = signal_table(rows, !one_origin);
  const std::string shown = total > std::ssize(rows) ? fmt::format("{} of ", rows.size()) : "";
  fmt::print(job.out, "{}\n{}{} signal{}{}. Frequencies are {}.\n", table.str(), shown, total,
             total == 1 ? "" : "s", one_origin ? " in " + printable(origin_of(rows[0])) : "",
             frames_text(rows));
  if (std::ranges::any_of(rows, &SignalRow::frequency_is_offset)) {
    fmt::print(job.out, "Where a recording's centre is not known, they are offsets from it.\n");
  }
}

}  // namespace

std::string rounded(double value, double error, bool with_sign) {
  const int decimals = std::clamp(static_cast<int>(std::ceil(-std::log10(error))), 0, 4);
  if (std::abs(value) < 0.5 * std::pow(10, -decimals)) return fmt::format("{:.{}f}", 0.0, decimals);
  return with_sign ? fmt::format("{:+.{}f}", value, decimals)
                   : fmt::format("{:.{}f}", value, decimals);
}

// Brief bursts do not show their drift.
std::string drift_text(double drift_hz_per_s, double error) {
  if (error > 10 && error > std::abs(drift_hz_per_s) / 3) return "?";
  return rounded(drift_hz_per_s, error, true);
}

std::string export_signals(const SignalExport& job, std::string_view format) {
  if (format == "dat") return export_dat(job);
  format == "table" ? export_table(job) : export_rows(job, format == "json");
  return "";
}

void export_searches_table(const WorkTally& work) {
  if (work.searches.empty()) return fmt::print("No searches of recordings.\n");
  constexpr auto kRight = TextTable::Align::kRight;
  TextTable table({{"search", kRight},
                   {"recording"},
                   {"state"},
                   {"drift Hz/s", kRight},
                   {"FFT s", kRight},
                   {"weakest dB-Hz", kRight},
                   {"searched", kRight},
                   {"blinded ranges", kRight}});
  for (const SearchCoverage& one : work.searches) {
    const SearchDepth depth = one.depth.value_or(SearchDepth{});
    table.add_row({std::to_string(number(one.search.id)), one.search.recording_name,
                   search_state_text(one), fmt::format("{:g}", one.max_drift_hz_per_s),
                   fmt::format("{:.3g}", depth.longest_fft_s),
                   depth.weakest_cn0_db_hz ? fmt::format("{:.1f}", *depth.weakest_cn0_db_hz) : "-",
                   share_text(one.searched_share), std::to_string(one.blinded.size())});
  }
  fmt::print("{}\n", table.str());
  for (const SearchCoverage& one : work.searches) fmt::print("{}\n", search_text(one));
}

}  // namespace chirpgrid
