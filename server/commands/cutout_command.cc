// gpuserver cutout.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/files.h"
#include "common/held_signals.h"
#include "common/text.h"
#include "server/commands/command_line.h"
#include "server/recordings/signal_samples.h"
#include "server/signals/catalogue.h"
#include "server/signals/upkeep.h"
#include "server/store/work/projects.h"
#include "workunits/cutouts/cut_files.h"
#include "workunits/cutouts/track.h"
#include "workunits/intake/recording_flags.h"
#include "workunits/signals/frames/row_frames.h"

namespace chirpgrid::server {
namespace {

namespace fs = std::filesystem;

enum class CutoutFormat : uint8_t { kSigmf, kSigmfArchive, kSigproc, kTrack };

struct CutoutFlags {
  int64_t id = 0;
  std::string output;
  std::optional<std::string> file;
  CutChoices choices;
  bool force = false;
};

CutoutFormat cutout_format_of(const fs::path& output) {
  static const std::map<std::string, CutoutFormat> formats{{".sigmf-meta", CutoutFormat::kSigmf},
                                                           {".sigmf-data", CutoutFormat::kSigmf},
                                                           {".sigmf", CutoutFormat::kSigmfArchive},
                                                           {".fil", CutoutFormat::kSigproc},
                                                           {".csv", CutoutFormat::kTrack}};
  const auto format = formats.find(fold_case(output.extension().string()));
  if (format != formats.end()) return format->second;
  throw CLI::ValidationError(printable(output.string()) +
                             " must end in .sigmf-meta, .sigmf, .fil or .csv");
}

// A pair's metadata comes last, so that whoever finds it finds its data too.
std::vector<fs::path> cutout_paths(CutoutFormat format, const fs::path& output) {
  if (format != CutoutFormat::kSigmf) return {output};
  return {fs::path(output).replace_extension("sigmf-data"),
          fs::path(output).replace_extension("sigmf-meta")};
}

std::vector<fs::path> files_of_recordings(sqlite::Database& db) {
  std::vector<fs::path> files;
  for (const Project& project : store::all_projects(db)) {
    for (const store::RecordingRow& row : store::recordings_of(db, project.id)) {
      files.emplace_back(row.path);
      if (row.format == "sigmf")
        files.push_back(fs::path(row.path).replace_extension("sigmf-data"));
    }
  }
  return files;
}

void require_no_input_among(const std::vector<fs::path>& outputs,
                            const std::vector<fs::path>& inputs) {
  for (const fs::path& output : outputs) {
    const auto is_output = [&](const fs::path& input) {
      std::error_code missing;
      return fs::equivalent(input, output, missing);
    };
    if (path_exists(output) && std::ranges::any_of(inputs, is_output))
      throw std::runtime_error(output.string() + " is a recording, so it is not overwritten");
  }
}

// Any file of samples may be somebody's only copy.
void require_writable(const std::vector<fs::path>& outputs, bool may_replace) {
  for (const fs::path& output : outputs) {
    if (!fs::is_directory(fs::absolute(output).parent_path()))
      throw std::runtime_error("there is no folder " + output.parent_path().string());
    if (!path_exists(output)) continue;
    if (!fs::is_regular_file(output))
      throw std::runtime_error(output.string() + " is no plain file");
    if (!may_replace) throw std::runtime_error(output.string() + " exists: --force replaces it");
  }
}

// The files' contents, in the order of cutout_paths, and what they hold.
struct MadeCutout {
  std::vector<std::string> contents;
  TimeSpan span;
  RecordedBand band;
};

void write_all_or_none(const std::vector<fs::path>& paths, const MadeCutout& made) {
  const HeldSignals held;
  for (size_t i = 0; i < paths.size(); ++i) {
    try {
      write_file_atomically(paths[i], made.contents[i]);
    } catch (const std::system_error&) {
      // Earlier metadata must not stay either, since its data is gone.
      std::error_code ignored;
      for (const fs::path& path : i > 0 ? paths : std::vector<fs::path>())
        fs::remove(path, ignored);
      throw;
    }
  }
}

MadeCutout make_track(sqlite::Database& db, const SignalRow& row,
                      const std::optional<Observatory>& site) {
  Hits hits;
  for (const store::PieceId piece : store::standing_pieces(db, row.id)) {
    std::ranges::copy(store::hits_of_piece(db, piece), std::back_inserter(hits));
  }
  const Signal& signal = row.signal;
  return {{track_csv(whole_track(signal, std::move(hits)), row, site)},
          {signal.first_s, signal.last_s},
          {signal.low_hz, signal.high_hz}};
}

MadeCutout make_sample_files(const SignalSamples& samples, const SignalRow& row,
                             const std::optional<Observatory>& site, const CutoutFlags& flags) {
  const CutoutFormat format = cutout_format_of(flags.output);
  const auto as_sigproc = [&](const CutSpectra& spectra) {
    MadeCutout made{{}, spectra.span(), spectra.band()};
    made.contents.push_back(sigproc_file(spectra, row, site));
    return made;
  };
  if (samples.recording ? samples.recording->description().spectra.has_value()
                        : !samples.unit_voltages) {
    if (format != CutoutFormat::kSigproc)
      throw std::runtime_error("a filterbank holds no voltages for SigMF: write a .fil");
    return as_sigproc(samples.recording
                          ? cut_spectra(*samples.recording, row.signal, flags.choices)
                          : cut_spectra(samples.unit_powers, row.signal, flags.choices));
  }
  const CutVoltages voltages =
      samples.unit_voltages
          ? cut_voltages(*samples.unit_voltages, flags.choices)
          : cut_voltages(*samples.recording, samples.stream, row.signal, flags.choices);
  if (format == CutoutFormat::kSigproc) return as_sigproc(spectra_of(voltages, row.signal));
  SigmfFiles files = sigmf_files(voltages, row, site);
  MadeCutout made{{}, voltages.span(), voltages.flat};
  if (format == CutoutFormat::kSigmfArchive) {
    made.contents.push_back(sigmf_archive(files, fs::path(flags.output).stem()));
  } else {
    made.contents.push_back(std::move(files.data));
    made.contents.push_back(std::move(files.metadata));
  }
  return made;
}

void tell_of_cutout(const MadeCutout& made, const SignalRow& row, const fs::path& path) {
  fmt::print("Wrote {}: {:.3f} to {:.3f} s, {:.1f} to {:.1f} Hz.\n", printable(path.string()),
             made.span.first_s, made.span.last_s, made.band.low_hz, made.band.high_hz);
  std::fflush(stdout);
  // The last samples may fill no whole spectrum.
  const Signal& signal = row.signal;
  const double held_s = made.span.shared_with({signal.first_s, signal.last_s}).length_s();
  const double held_hz =
      std::min(made.band.high_hz, signal.high_hz) - std::max(made.band.low_hz, signal.low_hz);
  if (held_s < 0.9 * (signal.last_s - signal.first_s) ||
      held_hz < 0.9 * (signal.high_hz - signal.low_hz)) {
    fmt::print(stderr,
               "gpuserver: that is only a part of the signal, which was seen from {:.3f} to {:.3f} "
               "s and {:.1f} to {:.1f} Hz\n",
               signal.first_s, signal.last_s, signal.low_hz, signal.high_hz);
  }
  if (row.frequency_is_offset) {
    fmt::print(stderr,
               "gpuserver: its frequencies are offsets from the recording's unknown centre\n");
  }
}

void write_cutout(const store::DataFolder& folder, const CutoutFlags& flags) {
  const CutoutFormat format = cutout_format_of(flags.output);
  const std::vector<fs::path> paths = cutout_paths(format, flags.output);
  catch_up_signals(folder);
  sqlite::Database db = folder.open();
  std::optional<store::StoredCatalogue> catalogue(db);
  require_no_input_among(paths, files_of_recordings(db));
  require_writable(paths, flags.force || format == CutoutFormat::kTrack);
  const std::optional<SignalDetail> found = find_signal(db, SignalId{flags.id});
  if (!found) {
    throw std::runtime_error(
        fmt::format("there is no signal {}: gpuserver export gives their ids", flags.id));
  }
  const SignalRow& row = found->row;
  // With an observatory, a search would correct offsets as if they were sky frequencies.
  const std::optional<Observatory> site =
      row.frequency_is_offset ? std::nullopt : observatory_of(*catalogue, row);
  MadeCutout made;
  if (format == CutoutFormat::kTrack) {
    made = make_track(db, row, site);
  } else {
    const SignalSamples samples = samples_of_signal(db, folder, row, flags.file);
    catalogue.reset();  // A view that lasted as long as the reading would let the WAL grow.
    if (samples.recording) require_no_input_among(paths, samples.recording->description().files);
    if (!samples.why_not_the_file.empty()) {
      fmt::print(stderr,
                 "gpuserver: {}. So this is cut from one unit's samples. If the recording has "
                 "moved, give --file\n",
                 printable(samples.why_not_the_file));
    }
    made = make_sample_files(samples, row, site, flags);
  }
  write_all_or_none(paths, made);
  tell_of_cutout(made, row, paths.back());
}

}  // namespace

void add_cutout_command(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<CutoutFlags>();
  CLI::App& cutout = add_command(app, "cutout", "Write the samples around a signal, or its track",
                                 "cutout 12 -o 12.sigmf-meta");
  cutout.add_option("id", flags->id, "From export")->required();
  cutout
      .add_option("-o,--output", flags->output,
                  "Voltages as .sigmf-meta or .sigmf, spectra as .fil, or the track as .csv")
      ->type_name("FILE")
      ->required();
  add_seconds_option(cutout, "--from", flags->choices.from_s,
                     "From the recording's start (default: a minute before the signal)");
  add_seconds_option(cutout, "--to", flags->choices.to_s, "(default: a minute after it)");
  add_hertz_option(cutout, "--bandwidth", flags->choices.bandwidth_hz,
                   "At least this much (default: the signal's, and 2 kHz on each side)");
  cutout.add_option_function<std::string>(
      "--file", [flags](const std::string& path) { flags->file = path; },
      "Where the recording is now, if it has moved");
  cutout.add_flag("--force", flags->force, "Replace the output, unless it is a recording here");
  cutout.callback([flags, folder] {
    const CutChoices& choices = flags->choices;
    require_ordered({.low_hz = {}, .high_hz = {}, .from_s = choices.from_s, .to_s = choices.to_s});
    if (choices.bandwidth_hz && *choices.bandwidth_hz <= 0)
      throw CLI::ValidationError("--bandwidth must be above 0");
    const bool has_range = choices.from_s || choices.to_s || choices.bandwidth_hz;
    if (cutout_format_of(flags->output) == CutoutFormat::kTrack && has_range)
      throw CLI::ValidationError(
          "a track is always whole: --from, --to and --bandwidth cut samples");
    write_cutout(folder(), *flags);
  });
}

}  // namespace chirpgrid::server
