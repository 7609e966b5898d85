#include "workunits/recordings/guppi/guppi_scan.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "workunits/input_error.h"
#include "workunits/recordings/formats.h"

namespace chirpgrid::recordings {
namespace {

constexpr size_t kCardBytes = 80;
constexpr size_t kKeyBytes = 8;
constexpr int64_t kCardsPerRead = 128;
constexpr int64_t kMaxCards = 4096;
constexpr int64_t kDirectIoBytes = 512;

bool is_card_text(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

std::string without_padding(std::string_view text) {
  std::string stripped(text.substr(0, text.find('\0')));
  absl::StripAsciiWhitespace(&stripped);
  return stripped;
}

// FITS allows a comment after a slash.
std::string card_value(std::string_view card) {
  const std::string value = without_padding(card.substr(kKeyBytes + 1));
  if (value.starts_with('\'')) return without_padding(value.substr(1, value.find('\'', 1) - 1));
  return without_padding(value.substr(0, value.find('/')));
}

constexpr int64_t kMaxBlockBytes = int64_t{1} << 40;

// Empty if the file is not one of a scan.
std::string scan_stem(const std::filesystem::path& path) {
  static const RE2 pattern(R"((?is)(.*)\.\d{4}\.raw)", RE2::Latin1);
  std::string stem;
  RE2::FullMatch(path.filename().string(), pattern, &stem);
  return stem;
}

bool holds_floats(const GuppiHeader& header) {
  const std::string type = absl::AsciiStrToUpper(header.text("DATATYPE"));
  if (type == "FLOAT" || type == "CF16" || type == "CF32") return true;
  if (type.empty() || type.starts_with("INT") || type.starts_with("CI")) return false;
  throw InputError(fmt::format("DATATYPE is \"{}\": only INTEGER and FLOAT are read", type));
}

GuppiBlock guppi_block_at(Bytes& bytes, int64_t offset, const GuppiShape& shape,
                          const RecordingOptions& options) {
  const GuppiHeader header(bytes, offset);
  if (GuppiShape(header, options) != shape) {
    throw InputError(fmt::format("its channels or bits change at byte {}", offset));
  }
  const int64_t data_bytes = header.count("BLOCSIZE", 1, kMaxBlockBytes);
  const int64_t samples = data_bytes / shape.frame_bytes();
  const int64_t channel_stride_bytes =
      shape.channel_bytes() * (shape.time_before_channel ? 1 : samples);
  return {{&bytes, offset + header.size_bytes(), samples, channel_stride_bytes},
          header.integer("PKTIDX"),
          guppi_center_hz(header),
          header.size_bytes() + data_bytes};
}

// Where the key next stands, or the size of the bytes if nowhere.
int64_t find_card_key(Bytes& bytes, int64_t offset, std::string_view key) {
  constexpr int64_t kPieceBytes = 1 << 16;
  for (; offset < bytes.size(); offset += kPieceBytes) {
    const size_t at = bytes.read_up_to(offset, kPieceBytes + std::ssize(key)).find(key);
    if (at != std::string::npos) return offset + static_cast<int64_t>(at);
  }
  return bytes.size();
}

// Gives the cause of the file's first damage, if any. After damage it looks for `first_key`, since
// a writer starts all its headers with the same card.
std::string read_blocks_of_file(Bytes& bytes, const GuppiShape& shape,
                                const RecordingOptions& options, std::string_view first_key,
                                std::vector<GuppiBlock>& blocks) {
  std::string damage;
  // Where the last block starts. That of the file before counts as ending where this file begins.
  int64_t last = blocks.empty() ? 0 : -blocks.back().size_bytes;
  const auto end_last_block = [&](int64_t next) {
    GuppiBlock& block = blocks.back();
    const int64_t span = next - last;
    // If the next header is out of step, bytes are missing or added, perhaps within this block.
    const bool is_whole =
        next == bytes.size() ? span >= block.size_bytes : span % block.size_bytes == 0;
    if (!is_whole && last >= 0) block.extent.source = nullptr;
    block.unreadable_after += (span - 1) / block.size_bytes;
  };
  int64_t tried = -1;
  for (int64_t offset = 0; offset != bytes.size() && std::ssize(blocks) <= kMaxExtents;) {
    try {
      if (const int64_t missing = offset - bytes.size(); missing > 0)
        throw InputError(fmt::format("it is cut short: its last block lacks {} bytes", missing));
      const GuppiBlock block = guppi_block_at(bytes, offset, shape, options);
      if (!blocks.empty()) end_last_block(offset);
      blocks.push_back(block);
      tried = last = std::exchange(offset, offset + block.size_bytes);
    } catch (const InputError& error) {
      if (blocks.empty()) throw;
      if (damage.empty()) damage = error.what();
      // The search starts within the last block, which may be shorter than it says.
      tried = offset = find_card_key(bytes, tried + 1, first_key);
    }
  }
  if (!blocks.empty()) end_last_block(bytes.size());
  return damage;
}

}  // namespace

bool starts_like_guppi(std::string_view first_bytes) {
  return first_bytes.size() >= kCardBytes && first_bytes.substr(kKeyBytes, 2) == "= " &&
         is_card_text(first_bytes.substr(0, kCardBytes));
}

GuppiHeader::GuppiHeader(Bytes& bytes, int64_t offset) {
  std::string piece;
  std::string_view rest;
  for (int64_t cards = 0;; ++cards, rest.remove_prefix(kCardBytes)) {
    if (rest.empty())
      rest = piece = bytes.read_up_to(offset + size_bytes_, kCardsPerRead * kCardBytes);
    if (rest.size() < kCardBytes) throw InputError("it is cut short within a header, before END");
    const std::string_view card = rest.substr(0, kCardBytes);
    const std::string key = without_padding(card.substr(0, kKeyBytes));
    size_bytes_ += kCardBytes;
    if (key == "END") break;
    if (cards == kMaxCards || !is_card_text(card.substr(0, kKeyBytes))) {
      throw InputError(fmt::format("the header at byte {} has no END card", offset));
    }
    if (card[kKeyBytes] == '=') cards_.try_emplace(key, card_value(card));
  }
  if (integer("DIRECTIO").value_or(0) != 0) {
    size_bytes_ = (size_bytes_ + kDirectIoBytes - 1) / kDirectIoBytes * kDirectIoBytes;
  }
}

std::string GuppiHeader::text(const std::string& key) const {
  const auto found = cards_.find(key);
  return found == cards_.end() ? "" : found->second;
}

std::optional<double> GuppiHeader::number(const std::string& key) const {
  std::string value = text(key);
  if (value.empty()) return std::nullopt;
  std::ranges::replace(value, 'D', 'E');  // FITS has Fortran's exponents too.
  if (double parsed = 0; absl::SimpleAtod(value, &parsed) && std::isfinite(parsed)) return parsed;
  throw InputError(fmt::format("its header's {} is \"{}\", which is no number", key, text(key)));
}

std::optional<int64_t> GuppiHeader::integer(const std::string& key) const {
  constexpr double kLargest = 1e18;
  const std::optional<double> value = number(key);
  if (!value) return std::nullopt;
  if (*value != std::floor(*value) || std::abs(*value) > kLargest) {
    throw InputError(fmt::format("its header's {} is {}, not a whole number up to {}", key,
                                 text(key), kLargest));
  }
  int64_t exact = 0;
  return absl::SimpleAtoi(text(key), &exact) ? exact : static_cast<int64_t>(*value);
}

int64_t GuppiHeader::count(const std::string& key, int64_t least, int64_t most,
                           std::optional<int64_t> usual) const {
  std::optional<int64_t> value = integer(key);
  if (!value) value = usual;
  if (!value) throw InputError(fmt::format("its header has no {}", key));
  if (*value < least || *value > most) {
    throw InputError(
        fmt::format("its header's {} is {}, not from {} to {}", key, *value, least, most));
  }
  return *value;
}

GuppiShape::GuppiShape(const GuppiHeader& header, const RecordingOptions& options)
    : channels(static_cast<int>(header.count("OBSNCHAN", 1, kMaxChannels))),
      antennas(static_cast<int>(header.count("NANTS", 1, channels, 1))),
      polarisations(options.polarisations             ? *options.polarisations
                    : header.count("NPOL", 1, 4) == 1 ? 1
                                                      : 2),
      bits(static_cast<int>(header.count("NBITS", 1, 64, 8))),
      is_float(holds_floats(header)),
      overlap(header.count("OVERLAP", 0, kMaxBlockBytes, 0)),
      time_before_channel(header.text("PKTFMT") == "SIMPLE"),
      bandwidth_hz(header.number("OBSBW").value_or(0) * 1e6) {
  if (bits == 2) {
    throw InputError(
        "NBITS is 2, and programs disagree on the order of those bits: only 4, 8 and 16 are read");
  }
  if (is_float && bits != 16 && bits != 32) {
    throw InputError(fmt::format("NBITS is {}: only floats of 16 and 32 are read", bits));
  }
  if (!is_float && bits != 4 && bits != 8 && bits != 16) {
    throw InputError(fmt::format("NBITS is {}: only 4, 8 and 16 are read", bits));
  }
  if (channels % antennas != 0) throw InputError("OBSNCHAN is no multiple of NANTS");
  if (bandwidth_hz == 0) throw InputError("its header has no OBSBW, or gives 0 for it");
  const int64_t size_bytes = header.count("BLOCSIZE", 1, kMaxBlockBytes);
  if (size_bytes % frame_bytes() != 0 || size_bytes / frame_bytes() <= overlap) {
    throw InputError(
        fmt::format("BLOCSIZE {} does not fit OBSNCHAN, NPOL, NBITS and OVERLAP", size_bytes));
  }
}

std::optional<double> guppi_center_hz(const GuppiHeader& header) {
  const std::optional<double> center_mhz = header.number("OBSFREQ");
  return center_mhz ? std::optional(*center_mhz * 1e6) : std::nullopt;
}

std::vector<std::filesystem::path> files_of_scan(const std::filesystem::path& path) {
  const std::string stem = scan_stem(path);
  if (stem.empty()) return {path};
  std::vector<std::filesystem::path> files{path};
  std::error_code unreadable;
  for (const auto& entry :
       std::filesystem::directory_iterator(path.parent_path() / ".", unreadable)) {
    const std::filesystem::path name = entry.path().filename();
    if (name != path.filename() && scan_stem(name) == stem)
      files.push_back(path.parent_path() / name);
  }
  std::ranges::sort(files);
  return files;
}

std::vector<GuppiBlock> read_guppi_blocks(const GuppiShape& shape, const RecordingOptions& options,
                                          Layout& layout) {
  const std::vector<std::filesystem::path>& files = layout.description.files;
  std::vector<GuppiBlock> blocks;
  const std::string first_key = file_bytes(files.front())->read_up_to(0, kKeyBytes + 1);
  for (const std::filesystem::path& file : files) {
    const std::string which = files.size() > 1 ? file.filename().string() + ": " : "";
    const std::string damage = naming_errors(which, [&] {
      Bytes& bytes = *layout.sources.emplace_back(file_bytes(file));
      return read_blocks_of_file(bytes, shape, options, first_key, blocks);
    });
    if (!damage.empty())
      layout.description.warnings.push_back(which + damage + "; only whole blocks are searched");
    if (std::ssize(blocks) > kMaxExtents) {
      throw InputError(fmt::format("its scan has over {} blocks", kMaxExtents));
    }
  }
  const auto is_whole = [](const GuppiBlock& block) { return block.extent.source != nullptr; };
  const auto whole = std::ranges::find_if(blocks, is_whole);
  if (whole == blocks.end()) return {};
  // A block may seem incomplete because its BLOCSIZE is what is damaged.
  for (GuppiBlock& block : blocks) {
    if (!is_whole(block)) block.extent.samples = whole->extent.samples;
  }
  return blocks;
}

}  // namespace chirpgrid::recordings
