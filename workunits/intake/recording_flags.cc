#include "workunits/intake/recording_flags.h"

#include <charconv>
#include <cmath>

#include "common/text.h"
#include "workunits/recordings/observatories.h"
#include "workunits/recordings/quantities.h"

namespace chirpgrid {
namespace {

template <class T>
CLI::Option* add_parsed_option(CLI::App& command, const std::string& name, std::optional<T>& value,
                               std::optional<T> (*parse)(std::string_view),
                               const std::string& example, const std::string& help) {
  const auto set = [=, &value](const std::string& text) {
    value = parse(text);
    if (!value) throw CLI::ValidationError(name, "\"" + text + "\" is not like " + example);
  };
  return command.add_option_function<std::string>(name, set, help);
}

std::optional<double> parse_seconds(std::string_view text) {
  double seconds = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  const bool is_time =
      error == std::errc() && end == text.data() + text.size() && std::isfinite(seconds);
  return is_time && seconds >= 0 ? std::optional(seconds) : std::nullopt;
}

void add_selection_flags(CLI::App& command, Selection& selection) {
  const std::string group = "The part of a recording to search";
  add_hertz_option(command, "--min-frequency", selection.low_hz, "On the sky")->group(group);
  add_hertz_option(command, "--max-frequency", selection.high_hz, "On the sky")->group(group);
  add_seconds_option(command, "--from", selection.from_s, "From the recording's start")
      ->group(group);
  add_seconds_option(command, "--to", selection.to_s, "From the recording's start")->group(group);
}

}  // namespace

CLI::Option* add_hertz_option(CLI::App& command, const std::string& name,
                              std::optional<double>& value, const std::string& help) {
  return add_parsed_option(command, name, value, parse_hertz, "1420405751, 1.42e9 or 1420MHz", help)
      ->type_name("HZ");
}

CLI::Option* add_seconds_option(CLI::App& command, const std::string& name,
                                std::optional<double>& value, const std::string& help) {
  return add_parsed_option(command, name, value, parse_seconds, "12.5", help)->type_name("SECONDS");
}

void add_reading_flags(CLI::App& command, RecordingOptions& options) {
  const std::string group = "What a recording lacks, or has wrong";
  static const std::string formats =
      "cu8, cs8, cs16, cf32, a SigMF datatype, sigmf, wav, sdriq, guppi, vdif, dada, sigproc or "
      "hdf5";
  const auto is_format = [](const std::string& name) {
    return is_recording_format(name) ? "" : "\"" + name + "\" is not " + formats;
  };
  command.add_option("--format", options.format, formats)
      ->type_name("F")
      ->check(CLI::Validator(is_format, ""))
      ->group(group);
  command
      .add_flag("--trust-format", options.trust_format,
                "Read the samples as --format or the file says, whatever they look like")
      ->group(group);
  add_parsed_option(command, "--sample-rate", options.sample_rate_hz, parse_sample_rate_hz,
                    "2400000, 2.4e6, 2.4M or 2.4Msps", "Such as 2.4e6 or 2.4M")
      ->type_name("HZ")
      ->group(group);
  add_hertz_option(command, "--center-frequency", options.center_frequency_hz,
                   "Without one, frequencies are offsets from it")
      ->group(group);
  add_parsed_option(command, "--start", options.start, parse_utc, "2025-11-15T17:34:32.232Z",
                    "Of the first sample, such as 2025-11-15T17:34:32Z")
      ->type_name("UTC")
      ->group(group);
  command.add_flag("--swap-iq", options.swap_iq, "Q comes before I, so the spectrum is mirrored")
      ->group(group);
  command
      .add_option_function<int>(
          "--polarisations", [&options](int count) { options.polarisations = count; },
          "In place of GUPPI's NPOL, or among VDIF's threads or a filterbank's IFs")
      ->check(CLI::Range(1, 2))
      ->group(group);
}

void add_setting_flags(CLI::App& command, SettingChanges& changes) {
  for (const SettingName& name : setting_names()) {
    const auto set = [&changes, name](const std::string& text) { changes[name.key] = text; };
    command.add_option_function<std::string>(name.flag, set, name.help)
        ->type_name(name.type)
        ->group("Search settings for recordings (each also takes \"default\")");
  }
}

void add_label_flags(CLI::App& command, RecordingLabels& labels) {
  const std::string group = "What a recording points at";
  command
      .add_option_function<std::string>(
          "--source", [&labels](const std::string& name) { labels.source_name = name; }, "Its name")
      ->type_name("NAME")
      ->group(group);
  CLI::Option* hours = add_parsed_option(
      command, "--ra", labels.right_ascension_hours, parse_right_ascension_hours,
      "05:34:31.8 or 5.5755, in hours under 24", "Right ascension (J2000), such as 05:34:31.8");
  CLI::Option* degrees =
      add_parsed_option(command, "--dec", labels.declination_degrees, parse_declination_degrees,
                        "-22:01:03 or -22.0176", "Declination (J2000), such as -22:01:03");
  hours->type_name("HOURS")->needs(degrees)->group(group);
  degrees->type_name("DEGREES")->needs(hours)->group(group);
  add_parsed_option(command, "--observatory", labels.observatory, parse_observatory,
                    "-32.998,148.264,415, nor one of " + observatory_names(),
                    "For barycentric frequencies: a name such as GBT, or degrees north and east, "
                    "and metres")
      ->type_name("NAME|LAT,LON[,HEIGHT]")
      ->group(group);
  command
      .add_option_function<std::string>(
          "--cadence", [&labels](const std::string& name) { labels.cadence = trimmed(name); },
          "Groups on- and off-target scans, for events; \"\" for none (default: inferred)")
      ->type_name("NAME")
      ->group(group);
  CLI::Option* off = command
                         .add_flag_callback(
                             "--off-target", [&labels] { labels.off_target = true; },
                             "Its signals mark the same ones elsewhere as interference")
                         ->group(group);
  command
      .add_flag_callback(
          "--on-target", [&labels] { labels.off_target = false; }, "Take that back")
      ->excludes(off)
      ->group(group);
}

CLI::Option* add_min_scans_option(CLI::App& command, std::optional<int>& min_scans) {
  return command
      .add_option_function<int>(
          "--min-scans", [&min_scans](int scans) { min_scans = scans; },
          "Events need to be seen in only so many on-target scans")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000));
}

void add_search_flags(CLI::App& command, RecordingRequest& request) {
  command.add_flag("--dry-run", request.dry_run, "Only estimate the units, disk and work");
  add_selection_flags(command, request.selection);
  add_setting_flags(command, request.settings);
}

void add_input_flags(CLI::App& command, std::vector<std::string>& paths,
                     RecordingRequest& request) {
  command.add_option("paths", paths, "Recordings, unit files, or folders of them")->required();
  command.add_flag("--verify", request.reading.verify_checksum,
                   "Compare even a large file with its checksum");
  add_reading_flags(command, request.reading);
  add_search_flags(command, request);
  add_label_flags(command, request.labels);
}

void require_ordered(const Selection& selection) {
  if (selection.low_hz && selection.high_hz && *selection.low_hz >= *selection.high_hz) {
    throw CLI::ValidationError("the range of frequency must end above its start");
  }
  if (selection.to_s && selection.from_s.value_or(0) >= *selection.to_s) {
    throw CLI::ValidationError("the range of time must end after its start");
  }
}

}  // namespace chirpgrid
