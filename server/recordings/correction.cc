#include "server/recordings/correction.h"

#include <fmt/ranges.h>

#include "server/recordings/retire.h"
#include "server/recordings/retuned_labels.h"
#include "server/store/recordings/removal.h"
#include "server/store/recordings/searches.h"
#include "server/store/signals/labels.h"
#include "workunits/input_error.h"
#include "workunits/intake/request.h"

namespace chirpgrid::server {
namespace {

std::string hertz_or_unknown(std::optional<double> hz) {
  return hz ? fmt::format("{} Hz", *hz) : "unknown";
}

std::string start_or_unknown(std::optional<Time> start) {
  const auto utc = start ? utc_from_unix(start->time_since_epoch().count()) : std::nullopt;
  return utc ? format_utc(*utc) : "unknown";
}

std::string differences_text(const RecordingFacts& was, const RecordingFacts& is) {
  std::vector<std::string> differences;
  const auto compare = [&](std::string_view what, const std::string& old, const std::string& now) {
    if (old != now) differences.push_back(fmt::format("{} {}, not {}", what, now, old));
  };
  compare("centre", hertz_or_unknown(was.center_frequency_hz),
          hertz_or_unknown(is.center_frequency_hz));
  compare("start", start_or_unknown(was.start), start_or_unknown(is.start));
  compare("rate", hertz_or_unknown(was.sample_rate_hz), hertz_or_unknown(is.sample_rate_hz));
  if (differences.empty()) return "other segments, or I and Q the other way round";
  return fmt::format("{}", fmt::join(differences, "; "));
}

std::string dropped_flags(const store::RecordingRow& stored, const RecordingOptions& options) {
  const RecordingOptions was = parse_reading_options(stored.read_options);
  std::vector<std::string_view> flags;
  if (was.center_frequency_hz && !options.center_frequency_hz) {
    flags.emplace_back("--center-frequency");
  }
  if (was.sample_rate_hz && !options.sample_rate_hz) flags.emplace_back("--sample-rate");
  if (was.start && !options.start) flags.emplace_back("--start");
  if (was.swap_iq && !options.swap_iq) flags.emplace_back("--swap-iq");
  return fmt::format("{}", fmt::join(flags, " and "));
}

// A path that is gone was renamed, as when a wrong centre in the name is put right.
bool is_another_file(const std::filesystem::path& path, const RecordingDescription& description) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) &&
         std::ranges::none_of(description.files, [&](const std::filesystem::path& file) {
           return std::filesystem::equivalent(path, file, ignored);
         });
}

}  // namespace

std::vector<std::string> describe_correction(sqlite::Database& db,
                                             const store::RecordingRow& stored,
                                             const RecordingDescription& description,
                                             const SearchPlan& plan) {
  std::vector<std::string> lines{fmt::format(
      "it has the same samples as recording {} ({}), and corrects it: {}. This drops that "
      "reading's units ({}) and signals ({}); credit stays",
      number(stored.id), stored.name, differences_text(stored, facts_of(description)),
      store::units_to_remove(db, stored.id).size(), store::count_signals_of(db, stored.id))};
  if (const int64_t labels = store::count_labels_of(db, stored.id); labels > 0) {
    lines.push_back(fmt::format(
        "its labels ({}) go to the same signals once those are found again. Check that they still "
        "hold: label list shows them",
        labels));
  }
  for (const NamedSearch& search : store::searches_of(db, stored.id)) {
    for (const std::string& range : store::ranges_of_search(db, search.id)) {
      const bool is_repeated =
          search.settings == plan.settings &&
          (plan.selection == Selection{} || plan.selection == parse_selection(range));
      if (search.cancelled || is_repeated) continue;
      lines.push_back(fmt::format(
          "warning: its search with the settings {}{} is not repeated: recording search does that",
          search.settings, range == "{}" ? "" : " over " + range));
    }
  }
  return lines;
}

std::string describe_other_reading(const store::RecordingRow& stored,
                                   const RecordingDescription& description) {
  return fmt::format(
      "it has the same samples as recording {0} ({1}), with {2}. If that one is wrong, run "
      "\"recording remove {0}\"",
      number(stored.id), stored.name, differences_text(stored, facts_of(description)));
}

void require_a_correction(const store::RecordingRow& stored,
                          const RecordingDescription& description,
                          const RecordingOptions& options) {
  const std::string other = describe_other_reading(stored, description);
  if (is_another_file(stored.path, description)) {
    throw InputError(fmt::format("{} first. It is of another file, {}", other, stored.path));
  }
  if (const std::string flags = dropped_flags(stored, options); !flags.empty()) {
    throw InputError(
        fmt::format("{} first. It was given {}, which this command lacks", other, flags));
  }
}

void correct_recording(const store::DataFolder& folder, store::Writer& writer,
                       const SearchToQueue& job, const SearchPlan& plan,
                       const std::vector<store::RecordingRow>& other_readings) {
  sqlite::Database& db = writer.db();
  int64_t kept_bytes = 0;
  for (const store::RecordingRow& stored : other_readings) {
    for (const NamedSearch& search : store::searches_of(db, stored.id)) {
      kept_bytes += store::kept_bytes(db, search.id);
    }
  }
  require_room_for(folder, plan, kept_bytes);
  for (const store::RecordingRow& stored : other_readings) {
    remove_units_of(folder, writer, stored.id, [&] {
      const auto corrected = store::find_recording(db, job.project, job.identity.fingerprint);
      retune_labels(db, stored, job, corrected ? corrected->id : stored.id);
      if (corrected) return store::delete_recording(db, stored.id);
      store::delete_searches_and_streams(db, stored.id);
      store::RecordingRow row{facts_of(job.recording.description())};
      row.id = stored.id;
      row.fingerprint = job.identity.fingerprint;
      row.samples_fingerprint = job.identity.samples_fingerprint;
      store::retune_recording(db, row);
    });
  }
}

}  // namespace chirpgrid::server
