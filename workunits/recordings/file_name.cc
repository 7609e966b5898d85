#include "workunits/recordings/file_name.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <array>
#include <set>

#include "workunits/recordings/quantities.h"

namespace chirpgrid::recordings {
namespace {

// Of each word that fits the pattern, its group.
std::set<double> quantities_in(const std::string& name, const RE2& pattern) {
  std::set<double> values;
  const std::vector<std::string> words = absl::StrSplit(name, absl::ByAnyChar("_- ()"));
  for (const std::string& word : words) {
    std::string quantity;
    if (!RE2::FullMatch(word, pattern, &quantity)) continue;
    if (const std::optional<double> hertz = parse_hertz(quantity)) values.insert(*hertz);
  }
  return values;
}

std::optional<double> the_only(const std::set<double>& values) {
  return values.size() == 1 ? std::optional(*values.begin()) : std::nullopt;
}

std::optional<UtcTime> time_in(const std::string& name, bool needs_zone) {
  static const RE2 pattern(
      R"((?:^|\D)(\d{4})-?(\d\d)-?(\d\d)[_t -](\d\d)[-:]?(\d\d)[-:]?(\d\d)(z?))");
  std::array<std::string, 7> at;
  if (!RE2::PartialMatch(name, pattern, &at[0], &at[1], &at[2], &at[3], &at[4], &at[5], &at[6]) ||
      (needs_zone && at[6].empty())) {
    return std::nullopt;
  }
  return parse_utc(fmt::format("{}-{}-{}T{}:{}:{}Z", at[0], at[1], at[2], at[3], at[4], at[5]));
}

}  // namespace

NameFacts facts_in_name(const std::filesystem::path& path) {
  static const RE2 gqrx(R"(gqrx_\d{8}_\d{6}_(\d+)_(\d+)_fc)");
  static const RE2 kiwi(R"(^\d{8}t\d{6}z_(\d+)_)");
  static const RE2 hertz(R"(([\d.]+[kmg]?)hz)");
  static const RE2 per_second(R"(([\d.]+[kmg]?)sps)");
  static const RE2 mega(R"(([\d.]+m))");
  static const RE2 kilo(R"(([\d.]+k))");

  const std::string name = absl::AsciiStrToLower(path.stem().string());
  double center_hz = 0;
  double rate_hz = 0;
  if (RE2::PartialMatch(name, gqrx, &center_hz, &rate_hz)) {
    return {rate_hz, center_hz, time_in(name, false), true};
  }
  NameFacts facts{the_only(quantities_in(name, per_second)), the_only(quantities_in(name, hertz)),
                  time_in(name, true)};
  if (RE2::PartialMatch(name, kiwi, &center_hz)) facts.center_frequency_hz = center_hz;
  // rtl_433 writes 433.92M_250k. Either half alone could mean anything.
  const auto bare_center_hz = the_only(quantities_in(name, mega));
  const auto bare_rate_hz = the_only(quantities_in(name, kilo));
  if (bare_center_hz && (bare_rate_hz || facts.sample_rate_hz) && !facts.center_frequency_hz) {
    facts.center_frequency_hz = bare_center_hz;
    if (!facts.sample_rate_hz) facts.sample_rate_hz = bare_rate_hz;
  }
  return facts;
}

std::string extension_of(const std::filesystem::path& path) {
  const std::filesystem::path name = absl::AsciiStrToLower(path.filename().string());
  const std::string last = name.extension().string();
  if (last.empty()) return {};
  const bool packed = last == ".gz" || last == ".xz" || last == ".zip";
  return packed && name.stem().extension() == ".sigmf" ? "sigmf" + last : last.substr(1);
}

bool is_hidden(const std::filesystem::path& path) {
  return path.filename().string().starts_with('.');
}

std::optional<std::filesystem::path> file_beside(const std::filesystem::path& path,
                                                 const std::string& extension) {
  for (const std::string& spelling : {extension, absl::AsciiStrToUpper(extension)}) {
    std::filesystem::path other = std::filesystem::path(path).replace_extension(spelling);
    if (std::error_code unreadable; std::filesystem::exists(other, unreadable)) return other;
  }
  return std::nullopt;
}

}  // namespace chirpgrid::recordings
