#include "workunits/recordings/name_facts.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <vector>

#include "workunits/recordings/quantities.h"

namespace chirpgrid::recordings {
namespace {

// Such as 433.92MHz, in lower case.
struct NamedQuantity {
  std::string before;  // The word before it, with the mark between them.
  std::string number;
  std::string prefix;
  std::string unit;  // "hz", "sps", or nothing.

  [[nodiscard]] std::string text() const { return number + prefix + unit; }
  [[nodiscard]] size_t prefix_digits() const {
    return prefix.empty() ? 0 : prefix == "k" ? 3 : prefix == "m" ? 6 : 9;
  }
};

// So that the digits of a date or time are not taken for the start of the next number.
std::string without_times(std::string name) {
  static const RE2 pattern(
      R"((^|\D)(?:19|20)\d\d[-_]?[01]\d[-_]?[0-3]\d)"
      R"((?:[_t -](?:\d\d[-:_]?\d\d[-:_]?\d\d(?:\.\d+)?|\d\d[-:]\d\d))?z?($|[_ ()-]))",
      RE2::Latin1);
  RE2::GlobalReplace(&name, pattern, R"(\1 time\2)");
  return name;
}

std::vector<NamedQuantity> quantities_in(const std::string& name) {
  static const RE2 word_pattern(R"(([^_ ()-]*)([_ ()-]|$))", RE2::Latin1);
  static const RE2 pattern(R"((\.?\d[\d.,]*(?:p\d+|e\+?\d+)?)([kmg]?)(hz|sps|))", RE2::Latin1);
  std::vector<NamedQuantity> quantities;
  re2::StringPiece rest(name);
  std::string word;
  std::string mark;
  for (std::string before; !rest.empty() && RE2::Consume(&rest, word_pattern, &word, &mark);) {
    NamedQuantity quantity{before, {}, {}, {}};
    if (RE2::FullMatch(word, pattern, &quantity.number, &quantity.prefix, &quantity.unit))
      quantities.push_back(quantity);
    before = word + mark;
  }
  return quantities;
}

// Where a name cannot hold a point, people write 2_4MSps for 2.4. But take_2_4MSps may be a second
// take, at 4 MS/s. So a number after other digits is read only if those cannot be its start.
bool may_start_earlier(const NamedQuantity& quantity) {
  static const RE2 pattern(R"((?s)(.*?)(\d+)[_ -])", RE2::Latin1);
  static const RE2 label(R"(f|fc|cf|freq|frequency|center|centre|fs|sr|rate|bw)");
  std::string letters;
  std::string digits;
  if (!RE2::FullMatch(quantity.before, pattern, &letters, &digits) ||
      !std::ranges::all_of(quantity.number, absl::ascii_isdigit)) {
    return false;
  }
  const bool is_counter = (digits.size() > 1 && digits.front() == '0') || digits.size() > 5 ||
                          (letters == "g" && digits.size() >= 3);  // As rtl_433 numbers its files.
  const bool is_too_fine = quantity.number.size() > std::max<size_t>(quantity.prefix_digits(), 3);
  // A group of thousands may have zeros in front, as in 14_053_000Hz.
  const bool is_group =
      digits.size() == 3 && quantity.number.size() == 3 && quantity.prefix.empty();
  if (!is_group && (is_counter || is_too_fine)) return false;
  // As in noaa19_137MHz.
  const bool ends_a_word =
      !letters.empty() && digits.size() <= 2 && !RE2::FullMatch(letters, label);
  return !ends_a_word || quantity.prefix + quantity.unit == "msps";
}

// Nothing if a comma could as well part thousands as decimals, as in 1,420MHz.
std::optional<double> hertz_of(const NamedQuantity& quantity) {
  static const RE2 grouped(R"([1-9]\d{0,2}(?:(?:,\d{3}){2,}|(?:\.\d{3}){2,}))");
  static const RE2 one_group(R"([1-9]\d{0,2},\d{3})");
  const auto read_with = [&](const char* mark) {
    return parse_hertz(
        absl::StrReplaceAll(quantity.number, {{",", mark}, {".", mark}, {"p", mark}}) +
        quantity.prefix);
  };
  if (RE2::FullMatch(quantity.number, grouped)) return read_with("");
  const double most_hz = quantity.unit == "sps" ? 1e9 : 1e11;  // No receiver goes beyond.
  if (RE2::FullMatch(quantity.number, one_group) && read_with("") <= most_hz) return std::nullopt;
  return read_with(".");
}

// The one value with this unit, and with this prefix if one is given.
NameFact<double> the_only(const std::vector<NamedQuantity>& quantities, std::string_view unit,
                          std::string_view prefix = "") {
  NameFact<double> fact;
  for (const NamedQuantity& quantity : quantities) {
    if (quantity.unit != unit || (!prefix.empty() && quantity.prefix != prefix)) continue;
    const bool is_split = may_start_earlier(quantity);
    const std::optional<double> hertz = hertz_of(quantity);
    if (is_split || !hertz) {
      return {std::nullopt, fmt::format("\"{}{}\" in its name can be read in more than one way",
                                        is_split ? quantity.before : "", quantity.text())};
    }
    if (fact.value && fact.value != hertz) return {std::nullopt, "its name gives more than one"};
    fact.value = hertz;
  }
  return fact;
}

// Universal Radio Hacker parts its fields with hyphens, as CENTRE-RATE-BANDWIDTH, and has an
// underscore or a comma for the point. Before them comes a time or a device, never a bare number.
bool read_urh_name(const std::string& name, NameFacts& facts) {
  static const RE2 pattern(
      R"((?:^|[a-z][^_ -]*-))"
      R"((\d+(?:[_.,]\d+)?[kmg]|\d+)hz-(\d+(?:[_.,]\d+)?[kmg]|\d+)sps(?:$|[_ (-]))",
      RE2::Latin1);
  std::string center;
  std::string rate;
  if (!RE2::PartialMatch(name, pattern, &center, &rate)) return false;
  const auto read = [](const std::string& text) {
    return parse_hertz(absl::StrReplaceAll(text, {{"_", "."}, {",", "."}}));
  };
  facts.center_frequency_hz.value = read(center);
  facts.sample_rate_hz.value = read(rate);
  return true;
}

void read_quantities(const std::string& name, NameFacts& facts) {
  const std::vector<NamedQuantity> quantities = quantities_in(name);
  NameFact<double>& center = facts.center_frequency_hz = the_only(quantities, "hz");
  NameFact<double>& rate = facts.sample_rate_hz = the_only(quantities, "sps");
  if (center.value || !center.doubt.empty()) return;
  // rtl_433 writes 433.92M_250k. Either half alone could mean anything.
  const NameFact<double> bare_center = the_only(quantities, "", "m");
  const NameFact<double> bare_rate = the_only(quantities, "", "k");
  const auto is_there = [](const NameFact<double>& fact) {
    return fact.value || !fact.doubt.empty();
  };
  if (!is_there(bare_center) || !(is_there(rate) || is_there(bare_rate))) return;
  center = bare_center;
  if (!is_there(rate)) rate = bare_rate;
}

// SatDump and SDRangel write UTC with no Z, each in a form of its own that may have milliseconds.
bool has_unmarked_utc(const std::string& name, std::string& milliseconds) {
  static const RE2 satdump(R"(\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d(?:-(\d{3}))?_\d+sps_\d+hz)");
  static const RE2 sdrangel(R"([._]\d{4}-\d\d-\d\dt\d\d_\d\d_\d\d_(\d{3})$)", RE2::Latin1);
  return RE2::FullMatch(name, satdump, &milliseconds) ||
         RE2::PartialMatch(name, sdrangel, &milliseconds);
}

NameFact<UtcTime> time_in(const std::string& name, bool needs_zone) {
  static const RE2 pattern(R"((?:^|\D)(\d{4})-?(\d\d)-?(\d\d)[_t -](\d\d)[-:_]?(\d\d)[-:_]?(\d\d))"
                           R"((?:\.(\d+))?(z|[_ -]?utc(?:$|[_ )])|))",
                           RE2::Latin1);
  static const RE2 false_zone(R"((?:hackrf|airspy)_\d{8}_\d{6}z)", RE2::Latin1);
  std::array<std::string, 6> at;
  std::string decimals;
  std::string zone;
  if (!RE2::PartialMatch(name, pattern, &at[0], &at[1], &at[2], &at[3], &at[4], &at[5], &decimals,
                         &zone)) {
    return {};
  }
  const bool is_utc = !zone.empty() || !needs_zone || has_unmarked_utc(name, decimals);
  const std::optional<UtcTime> time = parse_utc(
      fmt::format("{}-{}-{}T{}:{}:{}.{}0Z", at[0], at[1], at[2], at[3], at[4], at[5], decimals));
  if (time && RE2::PartialMatch(name, false_zone))
    return {std::nullopt,
            "hackrf_transfer and airspy_rx write local time into the name, despite its Z"};
  if (time && !is_utc) return {std::nullopt, "the time in its name has no Z, and may be local"};
  return {time, {}};
}

}  // namespace

NameFacts facts_in_name(const std::filesystem::path& path) {
  static const RE2 gqrx(R"(gqrx_\d{8}_\d{6}_(\d+)_(\d+)_fc)", RE2::Latin1);
  static const RE2 kiwi(R"(^\d{8}t\d{6}z_(\d+)_(\d+(?:[kmg]?(?:hz|sps)|[kmg](?:_|$)))?)",
                        RE2::Latin1);

  const std::string name = absl::AsciiStrToLower(path.stem().string());
  double center_hz = 0;
  double rate_hz = 0;
  if (RE2::PartialMatch(name, gqrx, &center_hz, &rate_hz))
    return {{rate_hz, {}}, {center_hz, {}}, time_in(name, false), true};
  NameFacts facts;
  facts.start = time_in(name, true);
  const std::string timeless = without_times(name);
  if (!read_urh_name(timeless, facts)) read_quantities(timeless, facts);
  if (std::string decimals;
      RE2::PartialMatch(name, kiwi, &center_hz, &decimals) && decimals.empty()) {
    facts.center_frequency_hz = {center_hz, {}};
  }
  return facts;
}

std::optional<double> center_from_name(const NameFacts& facts, const RecordingOptions& options,
                                       RecordingDescription& description) {
  const auto& [center_hz, doubt] = facts.center_frequency_hz;
  if (options.center_frequency_hz) return center_hz;
  if (center_hz) {
    description.inferred.push_back(
        fmt::format("centre frequency: from the file's name, {} Hz", *center_hz));
  }
  if (!doubt.empty()) description.inferred.push_back("centre frequency: unknown, since " + doubt);
  return center_hz;
}

std::optional<UtcTime> start_from_name(const NameFacts& facts, const RecordingOptions& options,
                                       RecordingDescription& description) {
  const auto& [start, doubt] = facts.start;
  if (options.start) return start;
  if (start) description.inferred.push_back("start: from the file's name, " + format_utc(*start));
  if (!doubt.empty())
    description.inferred.push_back("start: unknown, since " + doubt + "; --start supplies it");
  return start;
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
