#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "workunits/recordings/file_name.h"
#include "workunits/recordings/formats.h"

namespace chirpgrid::recordings {
namespace {

// Programs put the zero of unsigned bytes at 127, 127.5 or 128, and receivers somewhere between. An
// offset beyond that range is the receiver's DC line or a signal, and stays.
double measure_zero_code(Bytes& bytes) {
  constexpr size_t kPieceBytes = 256;
  const std::string start = bytes.read_up_to(0, 1 << 20);
  double sum = 0;
  double count = 0;
  for (size_t first = 0; first < start.size(); first += kPieceBytes) {
    const std::string_view piece = std::string_view(start).substr(first, kPieceBytes);
    if (piece.find_first_not_of(piece.front()) == std::string_view::npos)
      continue;  // A filled gap.
    for (const char byte : piece) sum += static_cast<unsigned char>(byte);
    count += static_cast<double>(piece.size());
  }
  return count == 0 ? 128 : std::clamp(sum / count, 127.0, 128.0);
}

// The usual name of the type, such as cs16.
std::string headerless_format(SampleType type) {
  std::string name = type.name();
  if (!type.is_complex || type.big_endian) return name;
  std::ranges::replace(name, 'i', 's');
  return name.substr(0, name.find('_'));
}

}  // namespace

std::optional<SampleType> headerless_sample_type(std::string_view name) {
  static const std::map<std::string_view, std::string_view> sigmf_names{
      {"cs8", "ci8"},      {"sc8", "ci8"},       {"complex16s", "ci8"}, {"complex16u", "cu8"},
      {"cs16", "ci16_le"}, {"sc16", "ci16_le"},  {"ci16", "ci16_le"},   {"complex32s", "ci16_le"},
      {"cu16", "cu16_le"}, {"cs32", "ci32_le"},  {"cu32", "cu32_le"},   {"cf32", "cf32_le"},
      {"fc32", "cf32_le"}, {"cfile", "cf32_le"}, {"c64", "cf32_le"},    {"complex", "cf32_le"},
      {"cf64", "cf64_le"}};
  const auto found = sigmf_names.find(name);
  return sigmf_sample_type(found == sigmf_names.end() ? name : found->second);
}

Layout headerless_layout(const std::filesystem::path& path, SampleType type,
                         const RecordingOptions& options) {
  Layout layout;
  Bytes& bytes = *layout.sources.emplace_back(file_bytes(path));
  layout.type = type;
  layout.stride_bytes = type.size_bytes();
  RecordingDescription& description = layout.description;
  description.name = path.stem();
  description.files = {path};
  description.format = headerless_format(type);

  const NameFacts facts = facts_in_name(path);
  settle_sample_rate(layout, facts.sample_rate_hz, "header, and its name gives no sample rate",
                     options);
  description.start = facts.start;
  layout.segments.push_back(
      {0, facts.center_frequency_hz, {{&bytes, 0, bytes.size() / layout.stride_bytes}}});
  const auto note_from_name = [&](bool used, const std::string& what) {
    if (used) description.inferred.push_back(what + ": from the file's name");
  };
  note_from_name(options.format.empty(), "sample type");
  note_from_name(!options.sample_rate_hz, "sample rate");
  note_from_name(facts.center_frequency_hz && !options.center_frequency_hz, "centre frequency");
  note_from_name(facts.start && !options.start, "start");

  if (bytes.size() % layout.stride_bytes != 0) {
    description.warnings.emplace_back(
        "it ends within a sample: it is cut short, or of another type");
  }
  if (type.number == SampleType::Number::kUnsigned && type.bits == 8) {
    const double zero_code = measure_zero_code(bytes);
    layout.zero_level = static_cast<float>(zero_code / 128 - 1);
    description.inferred.push_back(
        fmt::format("zero level: {:.3f}, from the mean byte", zero_code));
  }
  return layout;
}

}  // namespace chirpgrid::recordings
