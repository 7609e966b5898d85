// SDRangel's recordings: a header of 32 bytes, and then pairs of I and Q.
//
//   byte 0: rate (Hz)   4: centre (Hz)   12: start   20: bits   24: unused   28: CRC-32 of all that

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <zlib.h>

#include "workunits/input_error.h"
#include "workunits/recordings/formats.h"

namespace chirpgrid::recordings {
namespace {

constexpr int64_t kSdriqHeaderBytes = 32;
constexpr size_t kSdriqCheckedBytes = 28;

// Older versions count seconds, and newer ones milliseconds. The limit is the year 5138 in the one,
// and 1973 in the other.
std::optional<UtcTime> sdriq_start(uint64_t stamp) {
  constexpr uint64_t kLeastMilliseconds = 100'000'000'000;
  if (stamp == 0) return std::nullopt;
  if (stamp < kLeastMilliseconds) return utc_from_unix(static_cast<double>(stamp));
  const uint64_t whole_s = stamp / 1000;
  return utc_from_unix(static_cast<double>(whole_s), static_cast<double>(stamp % 1000) / 1000);
}

void read_sdriq_header(std::string_view header, const RecordingOptions& options, Layout& layout) {
  const auto bits = field_at<uint32_t>(header, 20);
  if (bits != 16 && bits != 24) {
    throw InputError(fmt::format("its .sdriq header gives samples of {} bits, not 16 or 24", bits));
  }
  layout.type = {true, SampleType::Number::kSigned, bits == 16 ? 16 : 32};
  settle_sample_rate(layout, field_at<uint32_t>(header, 0), "sample rate", options);
  if (const auto center_hz = field_at<uint64_t>(header, 4))
    layout.segments.front().center_frequency_hz = static_cast<double>(center_hz);
  layout.description.start = sdriq_start(field_at<uint64_t>(header, 12));
}

void replace_sdriq_header(const RecordingOptions& options, Layout& layout) {
  const auto type = headerless_sample_type(absl::AsciiStrToLower(options.format));
  if (!type || !options.sample_rate_hz) {
    throw InputError(
        "its .sdriq header does not match its CRC checksum: it is damaged or cut short, or from "
        "an SDRangel too old to write one. To read what follows the header, give --sample-rate, "
        "and --format cs16 (or cs32, for 24 bits)");
  }
  layout.type = *type;
  layout.description.format = format_name(*type);
  settle_sample_rate(layout, std::nullopt, "sample rate", options);
  layout.description.warnings.emplace_back(
      "its .sdriq header does not match its CRC checksum, and is not used");
}

}  // namespace

bool starts_like_sdriq(std::string_view first_bytes) {
  return std::ssize(first_bytes) >= kSdriqHeaderBytes &&
         crc32(0, reinterpret_cast<const Bytef*>(first_bytes.data()), kSdriqCheckedBytes) ==
             field_at<uint32_t>(first_bytes, kSdriqCheckedBytes);
}

Layout sdriq_layout(const std::filesystem::path& path, const RecordingOptions& options) {
  Layout layout = single_file_layout(path, "sdriq");
  Bytes& bytes = *layout.sources.front();
  layout.segments.emplace_back();

  // Some versions write a second header when the first samples come.
  const bool has_two = starts_like_sdriq(bytes.read_up_to(kSdriqHeaderBytes, kSdriqHeaderBytes));
  const int64_t offset = (has_two ? 2 : 1) * kSdriqHeaderBytes;
  const std::string header = bytes.read_up_to(offset - kSdriqHeaderBytes, kSdriqHeaderBytes);
  if (starts_like_sdriq(header)) {
    read_sdriq_header(header, options, layout);
  } else {
    replace_sdriq_header(options, layout);
  }
  layout.stride_bytes = layout.type.size_bytes();
  const int64_t data_bytes = std::max<int64_t>(bytes.size() - offset, 0);
  layout.segments.front().extents.push_back({&bytes, offset, data_bytes / layout.stride_bytes});
  if (data_bytes % layout.stride_bytes != 0)
    layout.description.warnings.emplace_back("it ends within a sample: it is cut short");
  return layout;
}

}  // namespace chirpgrid::recordings
