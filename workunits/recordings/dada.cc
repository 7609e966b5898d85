// PSRDADA's files: a header of "KEY value" lines, padded to HDR_SIZE bytes, and then samples. An
// observation may go on over more headers or files, whose OBS_OFFSET counts the bytes before them.

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "common/files.h"
#include "common/text.h"
#include "workunits/input_error.h"
#include "workunits/recordings/formats.h"
#include "workunits/recordings/observatories.h"
#include "workunits/recordings/quantities.h"

namespace chirpgrid::recordings {
namespace {

constexpr int64_t kUsualDadaHeaderBytes = 4096;
constexpr int64_t kMaxDadaBytes = int64_t{1} << 53;

class DadaHeader {
 public:
  DadaHeader(Bytes& bytes, int64_t offset) {
    parse(bytes.read_up_to(offset, kUsualDadaHeaderBytes));
    if (!values_.contains("NBIT") && !values_.contains("HDR_SIZE"))
      throw InputError("it does not start with a DADA header");
    size_bytes_ = count("HDR_SIZE", 64, 1 << 20, kUsualDadaHeaderBytes);
    if (offset + size_bytes_ > bytes.size()) throw InputError("it is cut short within a header");
    if (size_bytes_ != kUsualDadaHeaderBytes) parse(bytes.read_up_to(offset, size_bytes_));
  }

  [[nodiscard]] int64_t size_bytes() const { return size_bytes_; }

  // Empty if it is missing.
  [[nodiscard]] std::string text(const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() || found->second == "unset" ? "" : found->second;
  }

  [[nodiscard]] std::optional<double> number(const std::string& key) const {
    if (text(key).empty()) return std::nullopt;
    if (double value = 0; absl::SimpleAtod(text(key), &value) && std::isfinite(value)) return value;
    throw InputError(
        fmt::format("its header's {} is \"{}\", which is no number", key, cleaned(text(key), 40)));
  }

  [[nodiscard]] int64_t count(const std::string& key, int64_t least, int64_t most,
                              int64_t usual) const {
    const double value = number(key).value_or(usual);
    if (value != std::floor(value) || value < static_cast<double>(least) ||
        value > static_cast<double>(most)) {
      throw InputError(
          fmt::format("its header's {} is {}, not from {} to {}", key, value, least, most));
    }
    return static_cast<int64_t>(value);
  }

  [[nodiscard]] bool is_of_same_observation(const DadaHeader& other) const {
    constexpr std::array kKeys{"UTC_START", "MJD_START", "SOURCE", "FREQ",  "BW",   "TSAMP",
                               "NBIT",      "NDIM",      "NPOL",   "NCHAN", "ORDER"};
    return std::ranges::all_of(kKeys,
                               [&](const char* key) { return text(key) == other.text(key); });
  }

 private:
  void parse(const std::string& header) {
    static const RE2 line(R"((?m)^[ \t]*(\w+)[ \t]+([^#\r\n]*[^#\s]))", RE2::Latin1);
    values_.clear();
    re2::StringPiece rest(header.c_str());
    for (std::string key, value; RE2::FindAndConsume(&rest, line, &key, &value);)
      values_.try_emplace(key, value);
  }

  std::map<std::string, std::string> values_;
  int64_t size_bytes_ = 0;
};

// The samples after one header.
struct DadaBlock {
  Bytes* source = nullptr;
  int64_t offset = 0;
  int64_t size_bytes = 0;
  int64_t observation_offset = 0;
};

// The files whose names differ only in the numbers at their ends, and whose headers make them one
// observation; or else just the file.
std::vector<std::filesystem::path> files_of_observation(const std::filesystem::path& path,
                                                        const DadaHeader& header) {
  static const RE2 numbered(R"((?is)(.*?[._])\d+(?:\.\d+)?\.dada)", RE2::Latin1);
  const auto stem_of = [](const std::filesystem::path& file) {
    std::string stem;
    RE2::FullMatch(file.filename().string(), numbered, &stem);
    return stem;
  };
  const std::string stem = stem_of(path);
  if (stem.empty()) return {path};
  std::map<double, std::filesystem::path> by_offset;
  for (const auto& entry :
       folder_entries(path.has_parent_path() ? path.parent_path() : ".", stem)) {
    if (stem_of(entry) != stem) continue;
    try {
      const DadaHeader other(*file_bytes(entry), 0);
      if (!other.is_of_same_observation(header)) continue;
      const std::filesystem::path file = path.parent_path() / entry.filename();
      // Files that hold the same times are beams or antennas.
      if (!by_offset.emplace(other.number("OBS_OFFSET").value_or(0), file).second) return {path};
    } catch (const InputError&) {
      continue;  // Its time becomes a gap, and it is refused when it is opened itself.
    }
  }
  std::vector<std::filesystem::path> files;
  for (const auto& [offset, file] : by_offset) files.push_back(file);
  return files.empty() ? std::vector{path} : files;
}

// FILE_SIZE is only what was asked for, so it counts where another header follows it.
void read_dada_blocks(Bytes& bytes, const DadaHeader& first, std::vector<DadaBlock>& blocks,
                      std::vector<std::string>& warnings) {
  for (int64_t offset = 0; offset < bytes.size();) {
    const DadaHeader header(bytes, offset);
    if (!header.is_of_same_observation(first))
      throw InputError(fmt::format("another observation starts at its byte {}: split it", offset));
    if (std::ssize(blocks) == kMaxExtents)
      throw InputError(fmt::format("it has over {} headers, which is the limit", kMaxExtents));
    const int64_t start = offset + header.size_bytes();
    const int64_t stated = header.count("FILE_SIZE", 0, kMaxDadaBytes, 0);
    const std::string next = bytes.read_up_to(start + stated, header.size_bytes());
    const bool has_next = starts_like_dada(next) ||
                          (!next.empty() && next == bytes.read_up_to(offset, std::ssize(next)));
    const int64_t size_bytes = has_next ? stated : bytes.size() - start;
    blocks.push_back({&bytes, start, size_bytes, header.count("OBS_OFFSET", 0, kMaxDadaBytes, 0)});
    offset = start + size_bytes;
    if (has_next && std::ssize(next) < header.size_bytes()) {
      warnings.emplace_back("it is cut short within its last header");
      return;
    }
    // Some writers count the header in it.
    if (size_bytes < stated && size_bytes + header.size_bytes() != stated) {
      warnings.push_back(fmt::format(
          "it is cut short, or its observation ended early: {} bytes follow a FILE_SIZE of {}",
          size_bytes, stated));
    }
  }
}

// Gives the samples that the observation has before the first.
int64_t join_dada_blocks(const std::vector<DadaBlock>& blocks, std::optional<double> center_hz,
                         int64_t channel_stride_bytes, Layout& layout) {
  const int64_t stride = layout.stride_bytes;
  const int64_t origin = (blocks.front().observation_offset + stride - 1) / stride;
  int64_t end = origin;
  int64_t gaps = 0;
  for (const DadaBlock& block : blocks) {
    // A header that does not move on was copied from the one before.
    const bool is_copy =
        &block != blocks.data() && block.observation_offset <= blocks.front().observation_offset;
    const int64_t place = is_copy ? end * stride : block.observation_offset;
    const int64_t first = std::max((place + stride - 1) / stride, end);
    const int64_t samples = std::max<int64_t>((place + block.size_bytes) / stride - first, 0);
    gaps += first > end ? 1 : 0;
    if (layout.segments.empty() || first - end > 2 * samples) {
      layout.segments.push_back(
          {static_cast<double>(first - origin) / layout.description.sample_rate_hz, center_hz, {}});
    } else if (first > end) {
      layout.segments.back().extents.push_back({nullptr, 0, first - end});
    }
    layout.segments.back().extents.push_back(
        {block.source, block.offset + first * stride - place, samples, channel_stride_bytes});
    end = first + samples;
  }
  if (gaps > 0) layout.description.warnings.push_back(fmt::format("gaps, by OBS_OFFSET: {}", gaps));
  return origin;
}

void refuse_other_dada_content(const DadaHeader& header) {
  static const std::set<std::string> powers{"Intensity", "PPQQ", "Coherence", "Stokes"};
  if (powers.contains(header.text("STATE")) || header.number("NDIM") == 4 ||
      header.number("NPOL") == 4) {
    throw InputError(
        "it holds detected powers and no voltages: convert it to a SIGPROC filterbank");
  }
  if (header.number("NANT") > 1 || header.number("NBEAM") > 1)
    throw InputError("it holds several antennas or beams, whose order DADA does not define");
  const std::string instrument = header.text("INSTRUMENT");
  if (instrument == "CASPSR" || instrument.starts_with("MKBF")) {
    throw InputError(
        fmt::format("its instrument, {}, stores samples in blocks of its own: convert it to SigMF",
                    instrument));
  }
}

SampleType dada_type(const DadaHeader& header) {
  const auto bits = static_cast<int>(std::abs(header.count("NBIT", -64, 64, 8)));
  if (bits != 8 && bits != 16 && bits != 32) {
    throw InputError(fmt::format(
        "its NBIT is {}. Only 8, 16 and 32 are read, since instruments code fewer bits in "
        "different ways",
        bits));
  }
  return {header.count("NDIM", 1, 2, 1) == 2,
          bits == 32 ? SampleType::Number::kFloat : SampleType::Number::kSigned, bits};
}

// Sets the layout's strides, and gives that between channels.
int64_t order_dada_samples(const DadaHeader& header, Layout& layout) {
  RecordingDescription& description = layout.description;
  const int64_t size_bytes = layout.type.size_bytes();
  layout.stride_bytes = size_bytes * description.channels * description.polarisations;
  if (description.channels == 1) return 0;
  const std::string order = absl::AsciiStrToUpper(header.text("ORDER"));
  if (order == "TFP" || order == "TF") return size_bytes * description.polarisations;
  if (!order.empty() && order != "TPF") {
    throw InputError(
        fmt::format("its ORDER is {}, and only TFP and TPF are read", cleaned(order, 40)));
  }
  if (order.empty() && description.polarisations > 1) {
    description.inferred.emplace_back(
        "it has no ORDER, so all channels of one polarisation are taken to come before the "
        "other's; "
        "if they alternate, put ORDER TFP in its header");
  }
  layout.polarisation_stride_bytes = size_bytes * description.channels;
  return size_bytes;
}

std::optional<double> dada_rate_hz(const DadaHeader& header, const Layout& layout) {
  const double by_band_hz = std::abs(header.number("BW").value_or(0)) * 1e6 /
                            layout.description.channels * (layout.type.is_complex ? 1 : 2);
  const std::optional<double> period_us = header.number("TSAMP");
  if (!period_us) return by_band_hz > 0 ? std::optional(by_band_hz) : std::nullopt;
  // TSAMP is a rounded decimal. Where the channels' width says the same, that is exact.
  return std::abs(by_band_hz * *period_us / 1e6 - 1) < 1e-5 ? by_band_hz : 1e6 / *period_us;
}

// Sets the channels' spacing and sideband, and gives their centre. FREQ is the middle of the band,
// whereas the centre of real samples is their band's lower edge.
std::optional<double> tune_dada(const DadaHeader& header, Layout& layout) {
  RecordingDescription& description = layout.description;
  const double width_hz = description.sample_rate_hz / (layout.type.is_complex ? 1 : 2);
  const std::optional<double> band_mhz = header.number("BW");
  layout.channel_spacing_hz = band_mhz ? *band_mhz * 1e6 / description.channels : width_hz;
  layout.channels_per_antenna = description.channels;
  layout.mirrored = band_mhz && *band_mhz < 0;
  if (layout.mirrored)
    description.inferred.emplace_back("BW is negative, so channels descend and each is mirrored");
  const std::optional<double> middle_mhz = header.number("FREQ");
  if (!middle_mhz) return std::nullopt;
  return *middle_mhz * 1e6 - (layout.type.is_complex ? 0 : width_hz / 2);
}

std::optional<UtcTime> dada_start(const DadaHeader& header, double later_s) {
  std::string text = header.text("UTC_START");  // Such as 2013-07-02-01:37:40.
  if (text.size() > 10) text[10] = 'T';
  const std::optional<UtcTime> start = parse_utc(text);
  if (!start) return utc_from_mjd(header.number("MJD_START").value_or(0), later_s);
  const auto whole = std::chrono::floor<std::chrono::seconds>(*start);
  const double fraction_s = whole == *start ? header.number("PICOSECONDS").value_or(0) / 1e12
                                            : std::chrono::duration<double>(*start - whole).count();
  return utc_from_unix(static_cast<double>(whole.time_since_epoch().count()), fraction_s + later_s);
}

}  // namespace

bool starts_like_dada(std::string_view first_bytes) {
  static const RE2 line(R"((?m)^(?:HEADER\s+DADA|HDR_(?:SIZE|VERSION)\s+\d))", RE2::Latin1);
  const std::string_view text = first_bytes.substr(0, first_bytes.find('\0'));
  return RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), line);
}

Layout dada_layout(const std::filesystem::path& path, const RecordingOptions& options) {
  const DadaHeader header(*file_bytes(path), 0);
  refuse_other_dada_content(header);
  Layout layout;
  RecordingDescription& description = layout.description;
  description.files = files_of_observation(path, header);
  description.name = description.files.front().stem();
  description.format = "dada";
  description.channels = static_cast<int>(header.count("NCHAN", 1, kMaxChannels, 1));
  description.polarisations = static_cast<int>(header.count("NPOL", 1, 2, 1));
  description.source_name = cleaned(header.text("SOURCE"), kMaxSourceNameBytes);
  description.right_ascension_hours = parse_right_ascension_hours(header.text("RA"));
  description.declination_degrees = parse_declination_degrees(header.text("DEC"));
  description.observatory = observatory_named(header.text("TELESCOPE"));
  if (description.files.size() > 1) {
    description.inferred.push_back(fmt::format(
        "one observation of {} files, by their names and headers", description.files.size()));
  }
  layout.type = dada_type(header);
  settle_sample_rate(layout, dada_rate_hz(header, layout), "TSAMP", options);
  const int64_t channel_stride_bytes = order_dada_samples(header, layout);

  std::vector<DadaBlock> blocks;
  for (const std::filesystem::path& file : description.files) {
    layout.sources.push_back(file_bytes(file));
    naming_errors(file == path ? "" : file.filename().string() + ": ", [&] {
      read_dada_blocks(*layout.sources.back(), header, blocks, description.warnings);
    });
  }
  const int64_t earlier =
      join_dada_blocks(blocks, tune_dada(header, layout), channel_stride_bytes, layout);
  description.start = dada_start(header, static_cast<double>(earlier) / description.sample_rate_hz);
  return layout;
}

}  // namespace chirpgrid::recordings
