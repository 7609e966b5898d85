#include "workunits/signals/coverage/reports.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "common/json.h"
#include "common/text.h"

namespace chirpgrid {
namespace {

constexpr size_t kMostSearchesInAHeading = 12;  // Two cadences of six scans.
constexpr size_t kMostSearchesNamed = 5;

std::string counted(int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string blinded_text(const std::vector<Patch>& blinded) {
  const Patch& largest = *std::ranges::max_element(blinded, {}, &Patch::area_hz_s);
  return fmt::format(
      "missing data or interference blinded {} {:.1f} to {:.1f} Hz, from {:.2f} to {:.2f} s",
      blinded.size() == 1 ? "1 range," : fmt::format("{} ranges, the largest", blinded.size()),
      largest.low_hz, largest.high_hz, largest.first_s, largest.last_s);
}

std::string full_text(int64_t units) {
  return counted(units, "unit is", "units are") + " full, so weaker signals there may be missing";
}

// What no more searching will mend.
void add_lasting_gaps(const Coverage& coverage, bool wholly_added,
                      std::vector<std::string>& clauses) {
  if (coverage.share_in_units < 1) {
    clauses.push_back(
        fmt::format("{} is {}", share_text(1 - coverage.share_in_units),
                    wholly_added ? "silent, or in stretches too short to search" : "in no unit"));
  }
  if (!coverage.blinded.empty()) clauses.push_back(blinded_text(coverage.blinded));
}

std::string progress_text(const UnitTally& units) {
  std::vector<std::string> rest;
  if (units.waiting > 0) rest.push_back(fmt::format("{} waiting", units.waiting));
  if (units.parked > 0) rest.push_back(fmt::format("{} parked", units.parked));
  if (units.cancelled > 0) rest.push_back(fmt::format("{} cancelled", units.cancelled));
  const std::string done = fmt::format("{} of {} units searched", units.searched, units.total());
  return rest.empty() ? done : fmt::format("{} ({})", done, fmt::join(rest, ", "));
}

std::string search_title(const SearchCoverage& coverage) {
  return fmt::format("Search {} of {}", number(coverage.search.id),
                     printable(coverage.search.recording_name));
}

std::string share_and_gaps_text(const SearchCoverage& coverage) {
  std::vector<std::string> clauses{share_text(coverage.searched_share) +
                                   " of the time and band asked for is searched"};
  if (coverage.units.searched < coverage.units.total()) {
    clauses.push_back(progress_text(coverage.units));
  }
  add_lasting_gaps(coverage, coverage.search.wholly_added, clauses);
  if (coverage.units.searched == coverage.units.total() && coverage.blinded.empty() &&
      coverage.searched_share < coverage.share_in_units) {
    clauses.push_back(share_text(coverage.share_in_units - coverage.searched_share) +
                      " is lost to masked samples, or dimmed by interference");
  }
  if (coverage.units.full > 0) clauses.push_back(full_text(coverage.units.full));
  return fmt::format("{}", fmt::join(clauses, "; "));
}

// Beyond the units that are not searched, which the first caveat counts.
bool has_gaps_of_its_own(const SearchCoverage& coverage) {
  const bool has_all_results = coverage.units.searched == coverage.units.total();
  return coverage.share_in_units < 1 || !coverage.blinded.empty() ||
         (has_all_results && coverage.searched_share < 1);
}

size_t searches_in_heading(const WorkTally& tally) {
  return std::min(tally.searches.size(), tally.has_server ? kMostSearchesInAHeading : SIZE_MAX);
}

}  // namespace

std::string share_text(double share) {
  if (share <= 0 || share >= 1) return share <= 0 ? "0%" : "100%";
  if (share < 0.001) return "under 0.1%";
  return fmt::format("{:.1f}%", std::min(100 * share, 99.9));
}

std::string search_state(const SearchCoverage& coverage) {
  if (coverage.search.cancelled) return "cancelled";
  if (!coverage.search.wholly_added) return "partly added";
  if (coverage.units.searched == coverage.units.total()) return "done";
  return coverage.units.waiting == 0 ? "stuck" : "searching";
}

std::string search_state_text(const SearchCoverage& coverage) {
  const std::string state = search_state(coverage);
  return state == "done" && coverage.leaves_something_out() ? "done, with gaps" : state;
}

std::string depth_text(const SearchDepth& depth) {
  std::vector<std::string> thresholds;
  for (const v1::Detection::Type type : detection_types()) {
    if (!depth.thresholds.contains(type)) continue;
    thresholds.push_back(
        fmt::format("{} {:g}", detection_type_name(type), depth.thresholds.at(type)));
  }
  // A filterbank does not say how long its FFTs were.
  std::vector<std::string> clauses{
      depth.longest_fft_length == 0 ? fmt::format("channels of {:.3g} Hz", 1 / depth.longest_fft_s)
                                    : fmt::format("longest FFT {} samples ({:.3g} s)",
                                                  depth.longest_fft_length, depth.longest_fft_s)};
  if (!thresholds.empty())
    clauses.push_back(fmt::format("thresholds {}", fmt::join(thresholds, ", ")));
  if (depth.summed_s && depth.sum_threshold) {
    clauses.push_back(fmt::format("tones summed over {:.4g} s with threshold {:.4g}",
                                  *depth.summed_s, *depth.sum_threshold));
  }
  clauses.push_back(depth.weakest_cn0_db_hz
                        ? fmt::format("weakest tone {:.1f} dB-Hz", *depth.weakest_cn0_db_hz)
                    : depth.summed_s ? "no depth for tones"
                                     : "no search for tones");
  return fmt::format("{}", fmt::join(clauses, "; "));
}

std::string outlook_text(const Coverage& coverage) {
  std::vector<std::string> clauses{fmt::format("it will search {} of the time and band asked for",
                                               share_text(coverage.final_share))};
  add_lasting_gaps(coverage, true, clauses);
  return fmt::format("{}", fmt::join(clauses, "; "));
}

std::string range_text(const Json& range) {
  using Limit = std::array<const char*, 3>;
  std::vector<std::string> limits;
  for (const auto& [key, side, unit] :
       {Limit{"low_hz", "above", "Hz"}, Limit{"high_hz", "below", "Hz"},
        Limit{"from_s", "after", "s"}, Limit{"to_s", "before", "s"}}) {
    if (range.contains(key))
      limits.push_back(fmt::format("{} {} {}", side, range[key].get<double>(), unit));
  }
  return fmt::format("what lies {}", fmt::join(limits, " and "));
}

std::string search_text(const SearchCoverage& coverage) {
  std::string text = search_title(coverage) + ": ";
  if (coverage.depth) {
    text += fmt::format("drifts to {:g} Hz/s; {}. ", coverage.max_drift_hz_per_s,
                        depth_text(*coverage.depth));
  }
  for (const std::string& range : coverage.ranges) {
    if (range != "{}") text += fmt::format("Asked for {}. ", range_text(Json::parse(range)));
  }
  return text + share_and_gaps_text(coverage) + ".";
}

std::vector<std::string> heading_lines(const WorkTally& tally) {
  std::vector<std::string> lines;
  for (const SearchCoverage& search : tally.searches) {
    if (lines.size() == searches_in_heading(tally)) {
      lines.push_back(fmt::format("export --searches lists all {}.", tally.searches.size()));
      break;
    }
    lines.push_back(search_text(search));
  }
  return lines;
}

std::vector<std::string> caveats(const WorkTally& tally, bool has_heading) {
  const UnitTally& units = tally.units;
  std::vector<std::string> lines;
  if (units.searched < units.total()) {
    lines.push_back(progress_text(units));
    // A unit is only part of one analysis of one band, so their count does not tell what is whole.
    const auto done = std::ranges::count(tally.searches, "done", search_state);
    if (!tally.searches.empty())
      lines.push_back(
          fmt::format("{} of {} searches of recordings done", done, tally.searches.size()));
  }
  if (units.unconfirmed > 0) {
    lines.push_back(counted(units.unconfirmed, "unit's result is", "units' results are") +
                    " unconfirmed: checked, but no second device or test unit has shown that "
                    "nothing is left out");
  }
  if (units.full > 0) lines.push_back(full_text(units.full));
  size_t with_gaps = 0;
  const size_t described = has_heading ? searches_in_heading(tally) : 0;
  for (const SearchCoverage& search : std::span(tally.searches).subspan(described)) {
    if (has_gaps_of_its_own(search) && ++with_gaps <= kMostSearchesNamed) {
      lines.push_back(search_title(search) + ": " + share_and_gaps_text(search));
    }
  }
  if (with_gaps > kMostSearchesNamed) {
    lines.push_back(counted(static_cast<int64_t>(with_gaps - kMostSearchesNamed), "more search has",
                            "more searches have") +
                    " gaps");
  }
  if (tally.unread_units > 0) {
    lines.push_back(fmt::format("Gaps and unconfirmed results are not counted for {} of {} units",
                                tally.unread_units, units.total()));
  }
  return lines;
}

Json coverage_json(const Coverage& coverage, double share) {
  const std::optional<SearchDepth>& depth = coverage.depth;
  Json fields{{"longest_fft_length", depth ? Json(depth->longest_fft_length) : Json()},
              {"longest_fft_s", depth ? Json(depth->longest_fft_s) : Json()}};
  // A type that is not sought still has its field.
  for (const v1::Detection::Type type : detection_types()) {
    Json& field = fields[detection_type_name(type) + "_threshold"];
    if (depth && depth->thresholds.contains(type)) field = depth->thresholds.at(type);
  }
  fields["weakest_cn0_db_hz"] = depth ? depth->weakest_cn0_db_hz : std::nullopt;
  fields["searched_share"] = share;
  Json& blinded = fields["blinded"] = Json::array();
  for (const Patch& patch : coverage.blinded) {
    blinded.push_back({{"low_hz", patch.low_hz},
                       {"high_hz", patch.high_hz},
                       {"first_s", patch.first_s},
                       {"last_s", patch.last_s}});
  }
  fields["summed_s"] = depth ? depth->summed_s : std::nullopt;
  fields["sum_threshold"] = depth ? depth->sum_threshold : std::nullopt;
  return fields;
}

Json search_row_json(const SearchCoverage& coverage) {
  const NamedSearch& search = coverage.search;
  Json ranges = Json::array();
  for (const std::string& range : coverage.ranges) ranges.push_back(Json::parse(range));
  Json row{{"id", number(search.id)},
           {"project", search.project_name},
           {"recording", search.recording_name},
           {"recording_id", number(search.recording)},
           {"state", search_state(coverage)},
           {"units", coverage.units.total()},
           {"searched_units", coverage.units.searched},
           {"parked_units", coverage.units.parked},
           {"cancelled_units", coverage.units.cancelled},
           {"unconfirmed_units", coverage.units.unconfirmed},
           {"full_units", coverage.units.full},
           {"settings", Json::parse(search.settings)},
           {"ranges", ranges},
           {"max_drift_hz_per_s", coverage.max_drift_hz_per_s}};
  row.update(coverage_json(coverage, coverage.searched_share));
  return row;
}

}  // namespace chirpgrid
