#include "workunits/recordings/recording.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/crypto.h"
#include "workunits/input_error.h"
#include "workunits/recordings/filterbank/filterbank.h"
#include "workunits/recordings/formats.h"
#include "workunits/recordings/name_facts.h"

namespace chirpgrid {
namespace recordings {
namespace {

constexpr int64_t kSniffedBytes = 80;

bool is_archive_extension(const std::string& extension) {
  return extension == "sigmf" || extension.starts_with("sigmf.");
}

// The format that a file must be of, whatever the options say, if its content shows no other.
std::string format_by_extension(const std::string& extension) {
  static const std::map<std::string, std::string> formats{{"sdriq", "sdriq"}, {"fil", "sigproc"},
                                                          {"h5", "hdf5"},     {"hdf5", "hdf5"},
                                                          {"vdif", "vdif"},   {"dada", "dada"}};
  const auto found = formats.find(extension);
  return found == formats.end() ? "" : found->second;
}

// Nothing for a file that does not describe itself.
std::string evident_format(const std::filesystem::path& path, Bytes& bytes) {
  const std::string start = bytes.read_up_to(0, kSniffedBytes);
  const std::string extension = extension_of(path);
  if (extension == "sigmf-meta" || is_archive_extension(extension)) return "sigmf";
  if (extension == "sigmf-data" && file_beside(path, "sigmf-meta")) return "sigmf";
  if (starts_like_wav(start)) return "wav";
  if (starts_like_sdriq(start)) return "sdriq";
  if (starts_like_guppi(start) && !start.starts_with("SIMPLE  =")) return "guppi";
  return telescope_format_in(bytes);
}

// SigMF's metadata is text, and its archives are tar or zip.
void refuse_foreign_content(Bytes& bytes, bool is_sigmf) {
  const std::optional<ForeignFormat> foreign = foreign_format_of(bytes);
  if (!foreign) return;
  using enum ForeignFormat::Kind;
  if (!is_sigmf || (foreign->kind != kArchive && foreign->kind != kText))
    throw InputError(foreign->cause);
}

SampleType sample_type_by_name(const std::filesystem::path& path, std::string_view start) {
  const std::string extension = extension_of(path);
  if (const auto type = headerless_sample_type(extension)) return *type;
  if (facts_in_name(path).is_gqrx) return *headerless_sample_type("cf32");
  if (extension == "sigmf-data") throw InputError("there is no .sigmf-meta file beside it");
  if (extension == "sigmf-collection")
    throw InputError("a SigMF collection holds no samples: give its recordings, or their folder");
  if (extension == "raw" && field_at<int32_t>(start, 0) == -1) {
    throw InputError(
        "it looks like a Linrad file: cut off its 41-byte header, and give --format cs16 and "
        "--sample-rate");
  }
  throw InputError(
      "it has no header of a known format, and its name gives no sample type. For "
      "headerless IQ, give --format cu8, cs8, cs16 or cf32");
}

std::vector<Layout> sigmf_layouts(const std::filesystem::path& path, std::string_view start,
                                  const RecordingOptions& options) {
  const std::string extension = extension_of(path);
  if (extension == "sigmf-data") {
    const auto metadata_path = file_beside(path, "sigmf-meta");
    if (!metadata_path) throw InputError("there is no .sigmf-meta file beside it");
    return {sigmf_layout(*metadata_path, options)};
  }
  if (extension == "sigmf-meta" || start.starts_with('{')) return {sigmf_layout(path, options)};
  return sigmf_archive_layouts(path, options);
}

// Nothing if only its name can give a sample type.
std::string format_of(const std::filesystem::path& path, Bytes& bytes,
                      const RecordingOptions& options) {
  const std::string extension = extension_of(path);
  const std::string asked = absl::AsciiStrToLower(options.format);
  if (!asked.empty() && !is_recording_format(asked))
    throw InputError("there is no format " + asked);
  // One --format serves a whole folder, in which some files may describe themselves.
  std::string format = evident_format(path, bytes);
  if (format.empty()) {
    if (const auto foreign = foreign_format_named(extension)) throw InputError(foreign->cause);
  }
  if (bytes.size() == 0) throw InputError("it is empty");
  if (format.empty() || (format == "sigmf" && extension != "sigmf-data"))
    refuse_foreign_content(bytes, format == "sigmf" || asked == "sigmf");
  if (format.empty()) format = format_by_extension(extension);
  if (format.empty()) format = extension == "wav" && asked.empty() ? extension : asked;
  return format;
}

std::vector<Layout> layouts_in(const std::filesystem::path& path, const std::string& format,
                               std::string_view start, const RecordingOptions& options) {
  std::vector<Layout> layouts;
  if (format == "sigmf") {
    layouts = sigmf_layouts(path, start, options);
  } else if (format == "wav") {
    layouts.push_back(wav_layout(path, options));
  } else if (format == "sdriq") {
    layouts.push_back(sdriq_layout(path, options));
  } else if (format == "guppi") {
    layouts.push_back(guppi_layout(path, options));
  } else if (format == "vdif") {
    layouts.push_back(vdif_layout(path, options));
  } else if (format == "dada") {
    layouts.push_back(dada_layout(path, options));
  } else {
    const SampleType type =
        format.empty() ? sample_type_by_name(path, start) : *headerless_sample_type(format);
    layouts.push_back(headerless_layout(path, type, options));
  }
  return layouts;
}

std::vector<std::unique_ptr<Recording>> recordings_in(const std::filesystem::path& path,
                                                      const RecordingOptions& options) {
  const std::shared_ptr<Bytes> bytes = file_bytes(path);
  const std::string format = format_of(path, *bytes, options);
  std::vector<std::unique_ptr<Recording>> opened;
  if (format == "sigproc" || format == "hdf5") {
    Filterbank file = format == "hdf5" ? hdf5_filterbank(path) : sigproc_filterbank(path);
    file.description.name = path.stem();
    file.description.files = {path};
    opened.push_back(make_filterbank_recording(std::move(file), options));
    return opened;
  }
  std::vector<Layout> layouts =
      layouts_in(path, format, bytes->read_up_to(0, kSniffedBytes), options);
  for (Layout& layout : layouts) {
    const auto make = [&] { return make_recording(std::move(layout), options); };
    const std::string which = layouts.size() > 1 ? layout.description.name + ": " : "";
    opened.push_back(naming_errors(which, make));
  }
  return opened;
}

}  // namespace

bool is_self_describing_format(std::string_view format) {
  static const std::set<std::string_view> formats{"sigmf", "wav", "sdriq", "sigproc", "hdf5"};
  return formats.contains(format) || is_from_observatory(format);
}

bool is_from_observatory(std::string_view format) {
  return format == "guppi" || format == "vdif" || format == "dada";
}

std::string telescope_format_in(Bytes& bytes) {
  const std::string start = bytes.read_up_to(0, 4096);
  if (starts_like_sigproc(start)) return "sigproc";
  if (starts_like_hdf5(start)) return "hdf5";
  if (starts_like_dada(start)) return "dada";
  return has_vdif_frames(bytes) ? "vdif" : "";
}

}  // namespace recordings

std::vector<std::unique_ptr<Recording>> open_recordings(const std::filesystem::path& path,
                                                        const RecordingOptions& options) {
  return recordings::naming_errors(path.string() + ": ",
                                   [&] { return recordings::recordings_in(path, options); });
}

bool is_named_like_recording(const std::filesystem::path& path, const RecordingOptions& options) {
  static const std::set<std::string> usual{"sigmf-meta", "sigmf-data", "wav", "rf64", "raw"};
  static const std::set<std::string> vague{"bin", "dat", "iq"};
  const std::string extension = recordings::extension_of(path);
  return !recordings::is_hidden(path) &&
         (usual.contains(extension) || recordings::is_archive_extension(extension) ||
          !recordings::format_by_extension(extension).empty() ||
          recordings::foreign_format_named(extension) ||
          recordings::headerless_sample_type(extension) ||
          (!options.format.empty() && vague.contains(extension)));
}

bool seems_to_be_recording(const std::filesystem::path& path, const RecordingOptions& options) {
  if (is_named_like_recording(path, options)) return true;
  try {
    const auto bytes = recordings::file_bytes(path);
    const auto foreign = recordings::foreign_format_of(*bytes);
    return !recordings::evident_format(path, *bytes).empty() ||
           recordings::extension_of(path).starts_with("sigmf") ||
           (foreign && foreign->kind == recordings::ForeignFormat::Kind::kRadio);
  } catch (const InputError&) {
    return false;
  }
}

bool is_recording_format(const std::string& name) {
  const std::string lower = absl::AsciiStrToLower(name);
  return recordings::is_self_describing_format(lower) || recordings::headerless_sample_type(lower);
}

std::vector<std::string> probe_streams(Recording& recording) {
  constexpr int64_t kProbes = 256;
  constexpr int64_t kProbeSamples = 1 << 14;
  const RecordingDescription& description = recording.description();
  if (description.spectra) {
    return {recordings::naming_errors(description.files.front().string() + ": ", [&] {
      return recordings::probe_spectra(*recording.spectra(), *description.spectra);
    })};
  }
  int64_t total = 0;
  for (const Stream& stream : description.streams) total += stream.samples;
  const int64_t spacing = std::max(total / kProbes, kProbeSamples);

  std::vector<std::string> probes(description.streams.size());
  int64_t next = 0;  // The next probe's place in the stream at hand.
  for (size_t i = 0; i < description.streams.size(); ++i) {
    const Stream& stream = description.streams[i];
    for (; next < stream.samples; next += spacing) {
      const auto reader = recording.read(i, {next, std::min(kProbeSamples, stream.samples - next)});
      for (SampleBlock block; !(block = reader->next()).samples.empty();) {
        probes[i] += sha256_hex(
            {reinterpret_cast<const char*>(block.samples.data()), block.samples.size_bytes()});
      }
    }
    next = spacing == kProbeSamples ? 0 : next - stream.samples;
  }
  return probes;
}

std::string fingerprint(const std::vector<std::string>& probes, const std::vector<Stream>& streams,
                        std::optional<UtcTime> start) {
  std::string facts = start ? format_utc(*start) : "";
  for (size_t i = 0; i < streams.size(); ++i) {
    const Stream& stream = streams[i];
    facts += fmt::format("\n{} {} {} {}{}", stream.sample_rate_hz, stream.center_frequency_hz,
                         stream.start_s, stream.samples, probes.at(i));
  }
  return sha256_hex(facts);
}

std::string fingerprint(Recording& recording) {
  const RecordingDescription& description = recording.description();
  return fingerprint(probe_streams(recording), description.streams, description.start);
}

}  // namespace chirpgrid
