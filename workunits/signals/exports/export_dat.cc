// turboSETI's .dat.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "common/text.h"
#include "workunits/signals/coverage/reports.h"
#include "workunits/signals/exports/export.h"
#include "workunits/signals/exports/row_lines.h"
#include "workunits/signals/labels.h"

namespace chirpgrid {
namespace {

constexpr double kUnixEpochMjd = 40587;

// What the header of a .dat file says.
struct Observation : RecordingFacts {
  double resolution_hz = 1;
  bool several = false;
  std::string remarks{};  // What the columns have no room for.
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

using FactsByRecording = std::map<std::optional<RecordingId>, RecordingFacts>;

// For the start of the observation, as the file's frequencies are.
std::string barycentric_remark(const SignalRow& row) {
  if (!row.barycentric) return "";
  if (row.is_barycentric) return " Frequencies are barycentric.";
  const Signal& signal = row.signal;
  const Barycentric& at_rest = *row.barycentric;
  return fmt::format(
      " Barycentric frequencies are {:.12f} times these. The Earth's motion gives {:+.6f} Hz/s for "
      "each GHz.",
      (at_rest.frequency_hz - at_rest.drift_hz_per_s * signal.time_s) /
          (signal.frequency_hz - signal.drift_hz_per_s * signal.time_s),
      at_rest.earth_drift_hz_per_s / signal.frequency_hz * 1e9);
}

std::string label_remark(const SignalRow& row) {
  if (row.label == Label::kNone) return "";
  return fmt::format(" Hit {} is {}{}.", number(row.id), label_name(row.label),
                     row.note.empty() ? "" : " (" + printable(row.note) + ")");
}

// It also gathers the facts of the rows' recordings.
Observation survey_rows(const SignalExport& job, FactsByRecording& recordings) {
  Observation observation = observation_of(job.catalogue, job.work);
  std::optional<SignalRow> first;
  std::string labels;
  for_each_signal(job.catalogue, job.query, [&](const SignalRow& row) {
    const auto [facts, is_new] = recordings.try_emplace(row.recording_id);
    if (is_new && row.recording_id) facts->second = job.catalogue.recording(*row.recording_id);
    if (!first) {
      first = row;
      observation = observation_of(job.catalogue, row);
      observation.resolution_hz = row.signal.resolution_hz;
    }
    labels += label_remark(row);
    observation.several |= row.recording_id != first->recording_id ||
                           (!row.recording_id && row.unit_id != first->unit_id);
    observation.resolution_hz = std::min(observation.resolution_hz, row.signal.resolution_hz);
    observation.duration_s = std::max(observation.duration_s, row.signal.last_s);
  });
  observation.remarks = (first ? barycentric_remark(*first) : "") + labels;
  if (!observation.several) return observation;
  Observation several{{}, observation.resolution_hz, true, labels};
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
             observation.spectrum_s.value_or(1 / observation.resolution_hz),
             observation.channel_step_hz.value_or(observation.resolution_hz),
             work.max_drift_hz_per_s, observation.duration_s);
  std::string searches;
  for (const std::string& line : heading_lines(work)) searches += " " + line;
  fmt::print(out,
             "{0}{1}\n# Top_Hit_# \tDrift_Rate \tSNR \tUncorrected_Frequency \tCorrected_Frequency "
             "\tIndex \t"
             "freq_start \tfreq_end \tSEFD \tSEFD_freq \tCoarse_Channel_Number "
             "\tFull_number_of_hits\n{0}\n",
             kRule, searches + observation.remarks);
}

// The standard deviations of a filterbank's noise by which the sum along the signal stands out. Its
// power is about k (x - log(1 + x)) for a sum of k FFT powers that is x over their mean.
double sigmas_of(const Signal& signal, double channel_hz, double spectrum_s) {
  const double smear = std::max(std::abs(signal.drift_hz_per_s) * spectrum_s / channel_hz, 1.0);
  const double summed = std::max(2 * channel_hz * (signal.last_s - signal.first_s) * smear, 1.0);
  const double each =
      std::max(signal.power - std::log(4 * std::numbers::pi * signal.power) / 2, 1.0) / summed;
  double over = each + std::sqrt(2 * each);
  for (int step = 0; step < 6; ++step) over -= (over - std::log1p(over) - each) * (1 + over) / over;
  return over * std::sqrt(summed);
}

// The columns that mean something else for a filterbank than for voltages.
struct DatHit {
  double drift_hz_per_s = 0;
  double snr = 0;
  int64_t index = 0;  // In its coarse channel, in the file's order.
  int64_t coarse_channel = 0;
};

DatHit dat_hit_of(const Signal& signal, const RecordingFacts& facts, double start_hz) {
  if (!facts.channel_step_hz) return {signal.drift_hz_per_s, signal.power};
  const double channel_hz = std::abs(*facts.channel_step_hz);
  const int64_t channels = std::llround(facts.sample_rate_hz / channel_hz);
  const double from_middle =
      (start_hz - facts.center_frequency_hz.value_or(0)) / *facts.channel_step_hz;
  const int64_t channel = std::clamp<int64_t>(
      std::llround(from_middle + static_cast<double>(channels - 1) / 2), 0, channels - 1);
  const int64_t fine_channels = facts.fine_channels.value_or(channels);
  // find_event takes only a drift of exactly zero for none.
  const bool is_steady = std::abs(signal.drift_hz_per_s) * facts.duration_s < channel_hz / 2;
  return {is_steady ? 0 : signal.drift_hz_per_s,
          sigmas_of(signal, channel_hz, facts.spectrum_s.value()), channel % fine_channels,
          channel / fine_channels};
}

}  // namespace

std::string export_dat(const SignalExport& job) {
  FactsByRecording recordings;
  const Observation observation = survey_rows(job, recordings);
  print_dat_header(job.out, observation, job.work);
  const auto line_of = [&](const SignalRow& row) {
    const Signal& signal = row.signal;
    // turboSETI has none of these. In an OFF scan, one would veto all events near it.
    if (signal.dc) return std::string();
    // turboSETI gives the frequency at the start of the observation.
    const double start_hz = signal.frequency_hz - signal.drift_hz_per_s * signal.time_s;
    const DatHit hit = dat_hit_of(signal, recordings.at(row.recording_id), start_hz);
    return fmt::format(
        "{0:06}\t{1:.6f}\t{2:.6f}\t{3:.9f}\t{3:.9f}\t{4}\t{5:.9f}\t{6:.9f}\t0.0\t0.0\t{7}\t{8}\n",
        number(row.id), hit.drift_hz_per_s, hit.snr, start_hz / 1e6, hit.index, signal.low_hz / 1e6,
        signal.high_hz / 1e6, hit.coarse_channel, signal.detections);
  };
  for_each_line(job, line_of, [&](const std::string& line) { fmt::print(job.out, "{}", line); });
  if (!observation.several) return "";
  return "these signals are of several observations, so the header names none. turboSETI wants a "
         "file for each";
}

}  // namespace chirpgrid
