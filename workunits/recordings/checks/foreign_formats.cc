#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "workunits/recordings/formats.h"

namespace chirpgrid::recordings {
namespace {

using namespace std::string_view_literals;
using ForeignKind = ForeignFormat::Kind;

constexpr std::string_view kMark5b =
    "it is a Mark 5B file, which cannot be read: convert it to SigMF";
constexpr std::string_view kZiq =
    "it is a ZIQ file, which cannot be read: convert it to cs16 or cf32 with SatDump";
constexpr std::string_view kLinrad =
    "it is a Linrad file: cut off its 41-byte header, and give --format cs16 and --sample-rate";

struct Signature {
  std::string_view magic;
  ForeignKind kind;
  std::string_view cause;
  size_t offset = 0;
};

// Each is long or odd enough that samples do not start with it by chance.
constexpr auto kSignatures = std::to_array<Signature>({
    {"ZIQ_", ForeignKind::kRadio, kZiq},
    {"ZIQ2", ForeignKind::kRadio, kZiq},
    {"\xed\xde\xad\xab", ForeignKind::kRadio, kMark5b},
    {"BLUEEEEI", ForeignKind::kRadio, "it is a Midas BLUE file: convert it to SigMF"},
    {"BLUEIEEE", ForeignKind::kRadio, "it is a Midas BLUE file: convert it to SigMF"},
    {"\x1f\x8b\x08\0"sv, ForeignKind::kArchive, "it is compressed with gzip: unpack it first"},
    {"\x1f\x8b\x08\x04", ForeignKind::kArchive, "it is compressed with gzip: unpack it first"},
    {"\x1f\x8b\x08\x08", ForeignKind::kArchive, "it is compressed with gzip: unpack it first"},
    {"\xfd"
     "7zXZ",
     ForeignKind::kArchive, "it is compressed with xz: unpack it first"},
    {"PK\x03\x04", ForeignKind::kArchive, "it is a zip archive: unpack it first"},
    {"ustar", ForeignKind::kArchive, "it is a tar archive: unpack it first", 257},
    {"\x28\xb5\x2f\xfd", ForeignKind::kOther, "it is compressed with zstd: unpack it first"},
    {"1AY&SY", ForeignKind::kOther, "it is compressed with bzip2: unpack it first", 4},
    {"\x04\x22\x4d\x18", ForeignKind::kOther, "it is compressed with lz4: unpack it first"},
    {"7z\xbc\xaf\x27\x1c", ForeignKind::kOther, "it is a 7z archive: unpack it first"},
    {"Rar!\x1a\x07", ForeignKind::kOther, "it is a RAR archive: unpack it first"},
    {"fLaC", ForeignKind::kOther, "it is a FLAC file: convert it to WAV"},
    {"OggS\0"sv, ForeignKind::kOther, "it is an Ogg file: convert it to WAV"},
    {"ID3\x03\0"sv, ForeignKind::kOther, "it is an MP3 file: convert it to WAV"},
    {"ID3\x04\0"sv, ForeignKind::kOther, "it is an MP3 file: convert it to WAV"},
    {"riff\x2e\x91\xcf\x11", ForeignKind::kOther, "it is a Wave64 file: convert it to WAV or RF64"},
    {"RIFX", ForeignKind::kOther, "it is a big-endian RIFX file: convert it to WAV"},
    {"AIFF", ForeignKind::kOther, "it is an AIFF file: convert it to WAV", 8},
    {".snd\0"sv, ForeignKind::kOther, "it is a Sun AU file: convert it to WAV"},
    {"\x93NUMPY", ForeignKind::kOther, "it is a NumPy .npy file: write its array with tofile()"},
    {"MATLAB ", ForeignKind::kOther, "it is a MATLAB .mat file: convert it to SigMF"},
    {"SIMPLE  =", ForeignKind::kOther, "it is a FITS file, which cannot be read"},
    {"\xd4\xc3\xb2\xa1", ForeignKind::kOther, "it is a pcap file of packets, not a recording"},
    {"%PDF-", ForeignKind::kOther, "it is a PDF document, not a recording"},
    {"\x89PNG", ForeignKind::kOther, "it is a PNG picture, not a recording"},
    {"JFIF\0"sv, ForeignKind::kOther, "it is a JPEG picture, not a recording", 6},
    {"Exif\0"sv, ForeignKind::kOther, "it is a JPEG picture, not a recording", 6},
    {"version https://git-lfs", ForeignKind::kOther,
     "it is a Git LFS pointer, not the file itself: run git lfs pull"},
});

// It starts with -1, which samples often do too, and then has a Unix time and a direction of 1 or
// -1.
bool has_linrad_header(std::string_view start) {
  const auto unix_s = field_at<double>(start, 4);
  const auto direction = field_at<int32_t>(start, 20);
  return field_at<int32_t>(start, 0) == -1 && unix_s > 1e8 && unix_s < 1e10 &&
         (direction == 1 || direction == -1);
}

std::optional<ForeignFormat> text_format_of(std::string_view start) {
  static const RE2 html(
      R"((?is)^(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>\s*)*<(?:!doctype html|html|head|body)\b)",
      RE2::Latin1);
  static const RE2 xml(R"(^(?:\xef\xbb\xbf)?\s*<\?xml)", RE2::Latin1);
  // Samples with an offset may all be printable, but then they have no ends of lines among them.
  static const RE2 lines(R"((?:\xef\xbb\xbf)?(?:[\t\r -~]*\n[\t\n\r -~]*|\{\s*"[ -~]*))",
                         RE2::Latin1);
  const re2::StringPiece text(start.data(), start.size());
  if (RE2::PartialMatch(text, html)) {
    return ForeignFormat{ForeignKind::kOther,
                         "it is an HTML page, not a recording: its download may have failed"};
  }
  if (RE2::PartialMatch(text, xml))
    return ForeignFormat{ForeignKind::kText, "it starts with XML, not with samples"};
  if (start.size() >= 16 && RE2::FullMatch(text, lines))
    return ForeignFormat{ForeignKind::kText, "it holds text, not samples"};
  return std::nullopt;
}

ForeignFormat radio_format(std::string_view cause) {
  return {ForeignKind::kRadio, std::string(cause)};
}

}  // namespace

std::optional<ForeignFormat> foreign_format_of(Bytes& bytes) {
  const std::string start = bytes.read_up_to(0, 4096);
  for (const Signature& signature : kSignatures) {
    if (start.size() > signature.offset &&
        std::string_view(start).substr(signature.offset).starts_with(signature.magic)) {
      return ForeignFormat{signature.kind, std::string(signature.cause)};
    }
  }
  if (auto text = text_format_of(start)) return text;
  if (has_linrad_header(start)) return radio_format(kLinrad);
  return std::nullopt;
}

std::optional<ForeignFormat> foreign_format_named(std::string_view extension) {
  if (extension == "m5b") return radio_format(kMark5b);
  if (extension == "ziq" || extension == "ziq2") return radio_format(kZiq);
  return std::nullopt;
}

}  // namespace chirpgrid::recordings
