// The formats that are lines of text: a table for people, and turboSETI's .dat.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "common/text.h"
#include "workunits/signals/coverage/reports.h"
#include "workunits/signals/exports/export.h"

namespace chirpgrid {
namespace {

constexpr double kUnixEpochMjd = 40587;

// With the decimals that its error leaves a meaning.
std::string rounded(double value, double error, bool with_sign) {
  const int decimals = std::clamp(static_cast<int>(std::ceil(-std::log10(error))), 0, 4);
  if (std::abs(value) < 0.5 * std::pow(10, -decimals)) return fmt::format("{:.{}f}", 0.0, decimals);
  return with_sign ? fmt::format("{:+.{}f}", value, decimals)
                   : fmt::format("{:.{}f}", value, decimals);
}

// Brief bursts do not show their drift.
std::string drift_text(const Signal& signal) {
  const double error = signal.drift_error_hz_per_s;
  if (error > 10 && error > std::abs(signal.drift_hz_per_s) / 3) return "?";
  return rounded(signal.drift_hz_per_s, error, true);
}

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
  return {std::to_string(number(row.id)),
          std::string(detection_type_name(signal.type)),
          rounded(signal.frequency_hz, signal.frequency_error_hz, row.frequency_is_offset),
          fmt::format("{:.2f}", signal.time_s),
          drift_text(signal),
          fmt::format("{:.1f}", signal.power),
          period_s > 0 ? fmt::format("{:.4g}", period_s) : "",
          signal.noise_chance < 1e-9 ? "<1e-9" : fmt::format("{:.2g}", signal.noise_chance),
          fmt::format("{}", fmt::join(flags, " ")),
          with_origin ? origin_of(row) : "",
          signal.cn0_hz > 0 ? fmt::format("{:.1f}", signal.cn0_db_hz()) : "",
          number_or_blank(row.polarisation),
          number_or_blank(row.image_of),
          number_or_blank(row.off_target_recording)};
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
                                         {"off-target in", kRight}};
  std::vector<std::vector<std::string>> lines;
  for (const SignalRow& row : rows) lines.push_back(table_cells(row, with_origin));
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

// What the header of a .dat file says.
struct Observation : RecordingFacts {
  double resolution_hz = 1;
  bool several = false;
};

Observation observation_of(Catalogue& catalogue, const SignalRow& row) {
  if (row.recording_id) return {catalogue.recording(*row.recording_id)};
  Observation file_unit;
  file_unit.name = row.unit;
  file_unit.start = row.start;
  file_unit.right_ascension_hours = row.right_ascension_hours;
  file_unit.declination_degrees = row.declination_degrees;
  return file_unit;
}

// For a file with no rows, which is of an observation only if all the work is.
Observation observation_of(Catalogue& catalogue, const WorkTally& work) {
  int64_t units = 0;
  for (const SearchCoverage& one : work.searches) {
    if (one.search.recording != work.searches[0].search.recording) return {};
    units += one.units.total();
  }
  if (work.searches.empty() || units < work.units.total()) return {};
  const SearchCoverage& first = work.searches[0];
  Observation observation{catalogue.recording(first.search.recording)};
  if (first.depth) observation.resolution_hz = 1 / first.depth->longest_fft_s;
  return observation;
}

Observation survey_rows(const SignalExport& job) {
  Observation observation = observation_of(job.catalogue, job.work);
  std::optional<SignalRow> first;
  for_each_signal(job.catalogue, job.query, [&](const SignalRow& row) {
    if (!first) {
      first = row;
      observation = observation_of(job.catalogue, row);
      observation.resolution_hz = row.signal.resolution_hz;
    }
    observation.several |= row.recording_id != first->recording_id ||
                           (!row.recording_id && row.unit_id != first->unit_id);
    observation.resolution_hz = std::min(observation.resolution_hz, row.signal.resolution_hz);
    observation.duration_s = std::max(observation.duration_s, row.signal.last_s);
  });
  if (!observation.several) return observation;
  Observation several{{}, observation.resolution_hz, true};
  several.name = "several";
  several.duration_s = observation.duration_s;
  return several;
}

// turboSETI's reader splits the header at colons and tabs.
std::string header_text(std::string_view name, std::string_view if_empty) {
  std::string text = printable(name.empty() ? if_empty : name);
  std::ranges::replace(text, ':', '_');
  return text;
}

std::string sexagesimal(double value, char unit) {
  const int64_t thousandths = std::llround(std::abs(value) * 3'600'000);
  return fmt::format("{}{}{}{:02}m{:02}.{:03}s", value < 0 ? "-" : "", thousandths / 3'600'000,
                     unit, thousandths / 60'000 % 60, thousandths / 1000 % 60, thousandths % 1000);
}

// The reader goes by line numbers: there must be nine. It skips the seventh, which therefore says
// what was searched. find_events sizes its window by max_drift_rate, so that is the search's limit.
void print_dat_header(std::FILE* out, const Observation& observation, const WorkTally& work) {
  constexpr std::string_view kRule = "# --------------------------";
  fmt::print(out,
             "{0} o --------------------------\n# File ID: {1}\n{0} o --------------------------\n",
             kRule, header_text(observation.name, "none"));
  fmt::print(
      out, "# Source:{}\n# MJD: {:.12f}\tRA: {}\tDEC: {}\n",
      header_text(observation.source_name, "unknown"),
      observation.start ? kUnixEpochMjd + observation.start->time_since_epoch().count() / 86400 : 0,
      sexagesimal(observation.right_ascension_hours.value_or(0), 'h'),
      sexagesimal(observation.declination_degrees.value_or(0), 'd'));
  fmt::print(out,
             "# DELTAT: {:.6f}\tDELTAF(Hz): {:.6f}\tmax_drift_rate: {:.6f}\tobs_length: {:.6f}\n",
             1 / observation.resolution_hz, observation.resolution_hz, work.max_drift_hz_per_s,
             observation.duration_s);
  std::string searches;
  for (const std::string& line : heading_lines(work)) searches += " " + line;
  fmt::print(out,
             "{0}{1}\n# Top_Hit_# \tDrift_Rate \tSNR \tUncorrected_Frequency \tCorrected_Frequency "
             "\tIndex \t"
             "freq_start \tfreq_end \tSEFD \tSEFD_freq \tCoarse_Channel_Number "
             "\tFull_number_of_hits\n{0}\n",
             kRule, searches);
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
  fmt::print(job.out, "{}\n{}{} signal{}{}. Frequencies are topocentric.\n", table.str(), shown,
             total, total == 1 ? "" : "s",
             one_origin ? " in " + printable(origin_of(rows[0])) : "");
  if (std::ranges::any_of(rows, &SignalRow::frequency_is_offset)) {
    fmt::print(job.out, "Where a recording's centre is not known, they are offsets from it.\n");
  }
}

std::string export_dat(const SignalExport& job) {
  const Observation observation = survey_rows(job);
  print_dat_header(job.out, observation, job.work);
  for_each_signal(job.catalogue, job.query, [&](const SignalRow& row) {
    const Signal& signal = row.signal;
    // turboSETI gives the frequency at the start of the observation.
    const double start_mhz = (signal.frequency_hz - signal.drift_hz_per_s * signal.time_s) / 1e6;
    fmt::print(
        job.out,
        "{0:06}\t{1:.6f}\t{2:.6f}\t{3:.9f}\t{3:.9f}\t0\t{4:.9f}\t{5:.9f}\t0.0\t0.0\t0\t{6}\n",
        number(row.id), signal.drift_hz_per_s, signal.power, start_mhz, signal.low_hz / 1e6,
        signal.high_hz / 1e6, signal.detections);
  });
  if (!observation.several) return "";
  return "these signals are of several observations, so the header names none. turboSETI wants a "
         "file for each";
}

}  // namespace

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
