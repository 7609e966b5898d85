// gpuserver label.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "common/json.h"
#include "common/text.h"
#include "common/utc.h"
#include "server/commands/command_line.h"
#include "server/commands/label_spelling.h"
#include "server/commands/operate.h"
#include "server/signals/events.h"
#include "server/signals/upkeep.h"
#include "server/store/signals/labels.h"
#include "server/store/signals/signals.h"
#include "workunits/signals/labels.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kMaxNoteBytes = 10'000;

struct LabelFlags {
  std::vector<std::string> words;  // Ids, and then perhaps a label.
  std::optional<std::string> note;
  std::string project;
  bool event = false;
  bool json = false;
};

// What is not given stays as it is.
struct LabelChange {
  std::set<SignalId> signals;
  std::optional<Label> label;
  std::optional<std::string> note;
};

void require_text_note(const std::string& note) {
  if (note.size() > kMaxNoteBytes) {
    throw CLI::ValidationError("--note", fmt::format("it is over {} bytes", kMaxNoteBytes));
  }
  // JSON's writer replaces what is not UTF-8.
  if (parse_json(dump_json(note)) != note) throw CLI::ValidationError("--note", "it is not UTF-8");
}

LabelChange parse_label_change(const LabelFlags& flags) {
  LabelChange change{{}, std::nullopt, flags.note};
  for (const std::string& word : flags.words) {
    int64_t id = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), id);
    const auto label = std::ranges::find(kLabels, as_label_name(word), label_name);
    if (error == std::errc() && end == word.data() + word.size()) {
      change.signals.insert(SignalId{id});
    } else if (label != kLabels.end() && !change.label) {
      change.label = *label;
    } else {
      throw CLI::ValidationError(fmt::format(
          "\"{}\" is no id. Give ids, and then one of candidate, interference and known-source",
          cleaned(word, 40)));
    }
  }
  if (change.signals.empty()) throw CLI::ValidationError("give the id of a signal, from export");
  if (change.note) require_text_note(*change.note);
  return change;
}

// Finding an event reads samples, so this is done before the database is locked.
std::set<SignalId> signals_of_events(const store::DataFolder& folder,
                                     const std::set<SignalId>& ids) {
  sqlite::Database db = folder.open();
  std::set<SignalId> signals;
  for (const SignalId id : ids) {
    if (signals.contains(id)) continue;
    const std::optional<Event> event = find_event(db, folder, id);
    if (!event) {
      throw std::runtime_error(
          fmt::format("there is no event with the signal {}: gpuserver export --events lists them",
                      number(id)));
    }
    for (const SignalId signal : event->signals()) signals.insert(signal);
  }
  return signals;
}

std::string verdict_text(const store::Verdict& verdict) {
  if (verdict.note.empty()) return std::string(label_name(verdict.label));
  return fmt::format("{}, with the note \"{}\"", label_name(verdict.label),
                     printable(verdict.note));
}

// Gives a line that says what was there before, so that no note goes unseen.
std::string change_label(const Context& context, SignalId id, const LabelChange& change) {
  const store::Verdict was = store::verdict_on(context.db, id);
  const store::Verdict is{change.label.value_or(was.label), change.note.value_or(was.note)};
  const std::optional<UnflaggedSignal> signal = store::find_stored_signal(context.db, id);
  const bool removes = change.label == Label::kNone;
  if (!signal && (!removes || was.label == Label::kNone)) {
    throw std::runtime_error(
        fmt::format("there is no signal {}: gpuserver export gives their ids", number(id)));
  }
  if (!removes && is.label == Label::kNone) {
    throw std::runtime_error(fmt::format("signal {} has no label for the note", number(id)));
  }
  removes ? store::delete_labels(context.db, id)
          : store::save_label(context.db, signal->row, is, context.now);
  const bool is_news = was.label != Label::kNone && (was.label != is.label || was.note != is.note);
  return fmt::format("Signal {} is {}.{}\n", number(id),
                     removes ? verdict_text({}) : verdict_text(is),
                     is_news ? fmt::format(" It was {}.", verdict_text(was)) : "");
}

// All or none of the signals get it.
void change_labels(const store::DataFolder& folder, LabelChange change, bool of_events) {
  if (!change.label && !change.note) {
    throw CLI::ValidationError("give a label: candidate, interference or known-source");
  }
  if (change.label == Label::kNone && change.note) {
    throw CLI::ValidationError("a note needs a label");
  }
  catch_up_signals(folder);
  if (of_events) change.signals = signals_of_events(folder, change.signals);
  std::string lines;
  Operator(folder).run([&](const Context& context) {
    std::set<SignalId> current;
    for (const SignalId id : change.signals)
      current.insert(store::merged_signal_id(context.db, id));
    for (const SignalId id : current) lines += change_label(context, id, change);
  });
  fmt::print("{}", lines);
}

Json label_json(sqlite::Database& db, const store::StoredLabel& label) {
  const store::Verdict verdict = store::verdict_on(db, label.signal);
  const std::optional<UnflaggedSignal> found = store::find_stored_signal(db, label.signal);
  const Signal& signal = found ? found->row.signal : label.place;
  return {{"id", number(label.signal)},
          {"label", label_name(verdict.label)},
          {"state", found ? "present" : "gone"},
          {"frequency_hz", signal.frequency_hz},
          {"drift_hz_per_s", signal.drift_hz_per_s},
          {"time_s", signal.time_s},
          {"project", label.project},
          {"recording", found && label.recording ? found->row.recording : label.origin_name},
          {"labelled_utc", utc_text(label.labelled_at.time_since_epoch().count())},
          {"note", verdict.note}};
}

void print_labels(const store::DataFolder& folder, const LabelFlags& flags) {
  catch_up_signals(folder);
  sqlite::Database db = folder.open();
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  Json rows = Json::array();
  for (const ProjectId project : flags.project.empty()
                                     ? store::projects_with_labels(db)
                                     : std::vector{store::project_named(db, flags.project).id}) {
    for (const store::StoredLabel& label : store::latest_labels(db, project)) {
      rows.push_back(label_json(db, label));
    }
  }
  print_rows(rows, flags.json, "No labels.");
}

}  // namespace

void add_label_command(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<LabelFlags>();
  CLI::App& label =
      add_command(app, "label", "Mark signals or events as candidate, interference or known-source",
                  "label 12 15 interference --note 'Iridium'");
  label.add_option("words", flags->words, "Ids from export, and then the label")
      ->type_name("ID... LABEL");
  label.add_option_function<std::string>(
      "--note", [flags](const std::string& note) { flags->note = note; },
      "Any text. Without it, an earlier note stays");
  constexpr const char* kEventHelp = "The ids are events': take all their signals";
  label.add_flag("--event", flags->event, kEventHelp);
  label.require_subcommand(0, 1)->callback([flags, folder, &label] {
    if (!label.get_subcommands().empty()) return;
    change_labels(folder(), parse_label_change(*flags), flags->event);
  });

  CLI::App& list = add_command(label, "list", "List the labels, also of signals that are gone",
                               "label list --json");
  list.add_option("--project", flags->project, "Only this project");
  list.add_flag("--json", flags->json, "Print JSON");
  list.callback([flags, folder] { print_labels(folder(), *flags); });

  CLI::App& remove =
      add_command(label, "remove", "Take labels away, with their notes", "label remove 12 15");
  remove.add_option("ids", flags->words, "From label list")->required();
  remove.add_flag("--event", flags->event, kEventHelp);
  remove.callback([flags, folder] {
    LabelChange change = parse_label_change(*flags);
    change.label = Label::kNone;
    change_labels(folder(), change, flags->event);
  });
}

}  // namespace chirpgrid::server
