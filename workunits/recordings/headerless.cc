#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "workunits/recordings/formats.h"
#include "workunits/recordings/name_facts.h"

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

// SatDump gives these endings to I and Q, but other programs give them to real samples.
std::string other_reading(const std::string& extension, SampleType type) {
  if (extension != "s8" && extension != "u8" && extension != "s16" && extension != "f32") return "";
  type.is_complex = false;
  return " as from SatDump; for real samples, give --format " + type.name();
}

}  // namespace

std::string format_name(SampleType type) {
  std::string name = type.name();
  if (!type.is_complex || type.big_endian) return name;
  std::ranges::replace(name, 'i', 's');
  return name.substr(0, name.find('_'));
}

std::optional<SampleType> headerless_sample_type(std::string_view name) {
  static const std::map<std::string_view, std::string_view> sigmf_names{
      {"cs8", "ci8"},        {"sc8", "ci8"},
      {"complex16s", "ci8"}, {"complex16u", "cu8"},
      {"cs16", "ci16_le"},   {"sc16", "ci16_le"},
      {"ci16", "ci16_le"},   {"complex32s", "ci16_le"},
      {"cu16", "cu16_le"},   {"cs32", "ci32_le"},
      {"cu32", "cu32_le"},   {"cf32", "cf32_le"},
      {"fc32", "cf32_le"},   {"cfile", "cf32_le"},
      {"c64", "cf32_le"},    {"complex", "cf32_le"},
      {"cf64", "cf64_le"},   {"complex32u", "cu16_le"},
      {"s8", "ci8"},         {"u8", "cu8"},
      {"s16", "ci16_le"},    {"w16", "ci16_le"},
      {"f32", "cf32_le"}};
  if (name == "cf16" || name == "rf16_le")
    return SampleType{name == "cf16", SampleType::Number::kFloat, 16};
  const auto found = sigmf_names.find(name);
  return sigmf_sample_type(found == sigmf_names.end() ? name : found->second);
}

Layout headerless_layout(const std::filesystem::path& path, SampleType type,
                         const RecordingOptions& options) {
  Layout layout = single_file_layout(path, format_name(type));
  Bytes& bytes = *layout.sources.front();
  layout.type = type;
  layout.stride_bytes = type.size_bytes();
  RecordingDescription& description = layout.description;

  const NameFacts facts = facts_in_name(path);
  const NameFact<double>& rate = facts.sample_rate_hz;
  settle_sample_rate(layout, rate.value,
                     rate.doubt.empty() ? "header, and its name gives no sample rate"
                                        : "header, and no clear sample rate, since " + rate.doubt,
                     options);
  if (options.format.empty()) {
    description.inferred.push_back("sample type: from the file's name, " + description.format +
                                   other_reading(extension_of(path), type));
  }
  if (!options.sample_rate_hz)
    description.inferred.push_back(
        fmt::format("sample rate: from the file's name, {} Hz", *rate.value));
  layout.segments.push_back({0,
                             center_from_name(facts, options, description),
                             {{&bytes, 0, bytes.size() / layout.stride_bytes}}});
  description.start = start_from_name(facts, options, description);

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
