// All that the client and the server know of an analysis. Results and checkpoints are serialised
// messages of the analysis's own, which other code stores and sends unread. gpu/searcher.h has the
// part that needs a device, and docs/architecture.md says how to add an analysis.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "chirpgrid/v1/unit.pb.h"
#include "workunits/input_error.h"

namespace chirpgrid {

class RecordingSplitter;
class ResultReader;

struct UnitCost {
  double operations = 0;             // Credit and deadlines follow from these.
  size_t max_result_bytes = 0;       // No correct result is larger.
  std::string_view result_settings;  // The settings that make it so large, for an error message.
};

struct ResultSummary {
  uint32_t detections = 0;
  std::string early_stop{};  // Why the search ended before its last trial, if it did.
};

struct RecheckedResult {
  std::optional<std::string> fault;  // The first that was found. With one, the rest is not set.
  std::string records{};             // The result as recomputed, which is what the server keeps.
  double operations = 0;             // Of the work that the result covers.
};

// What one result shows that another has left out.
struct ResultComparison {
  std::optional<std::string> omission;  // A record that surely belongs, and is missing.
  bool undecided = false;               // One is missing that may or may not belong.
  bool stopped_short = false;           // The search rightly ended before it came to one.
};

// A unit with its plan made and its samples decoded. It does not change, so threads may share it.
class LoadedUnit {
 public:
  virtual ~LoadedUnit() = default;

  // The unit without its samples' data.
  [[nodiscard]] virtual const v1::Unit& settings() const = 0;
  // A search works through trials in order. Analysis::trial_name says what one is.
  [[nodiscard]] virtual uint32_t trials() const = 0;
  [[nodiscard]] virtual uint32_t trials_done(const std::string& checkpoint) const = 0;

  // Recomputes every record in float64. The upload may hold anything.
  [[nodiscard]] virtual RecheckedResult recheck(const std::string& upload) const = 0;
  // Repeats a sample of the search, and returns the fault if the result differs. Whoever made the
  // result must not have known the seed. With `search_seconds`, the time that the search took, the
  // sample shrinks to cost a few percent of that.
  [[nodiscard]] virtual std::optional<std::string> audit(
      const std::string& result, uint64_t seed, std::optional<double> search_seconds) const = 0;
  // `suspect` holds rechecked records. `witness` holds a replica's, or what a test unit has
  // planted.
  [[nodiscard]] virtual ResultComparison compare(const std::string& suspect,
                                                 const std::string& witness) const = 0;

  [[nodiscard]] virtual ResultSummary summarize(const std::string& result) const = 0;
  // `format` is "table", for a person to read, or one of Analysis::result_formats.
  [[nodiscard]] virtual std::string format_result(const std::string& result,
                                                  std::string_view format) const = 0;
};

// A real unit's samples with signals added that only a search can find.
struct PlantedSamples {
  std::string data;
  std::string planted;  // A witness for LoadedUnit::compare.
};

// A made-up unit, by which a client tests a device before it trusts it.
struct KnownAnswer {
  v1::Unit unit;
  // Names a signal of the unit that the result lacks, if there is one.
  std::function<std::optional<std::string>(const std::string& result)> find_missed;
};

// It has no state, so any thread may call it. Methods throw InputError for a unit that is unfit.
class Analysis {
 public:
  virtual ~Analysis() = default;

  // The name in the protocol and the database, as in "narrowband/1".
  [[nodiscard]] virtual std::string_view name() const = 0;
  // This build can search every version from 1 to this.
  [[nodiscard]] virtual uint32_t latest_version() const = 0;
  // Nothing if the unit is for another analysis.
  [[nodiscard]] virtual std::optional<uint32_t> version_of(const v1::Unit& unit) const = 0;
  [[nodiscard]] virtual std::string_view trial_name() const { return "trial"; }

  // Holds the settings to their limits. It does not need the samples' data.
  [[nodiscard]] virtual UnitCost cost(const v1::Unit& settings) const = 0;
  // Throws unless the samples' data fits the settings.
  virtual void check_samples(const v1::Unit& unit) const = 0;
  [[nodiscard]] virtual std::unique_ptr<LoadedUnit> load(v1::Unit unit) const = 0;

  // Plants a signal of every type that the unit is searched for, or of one type. Returns nothing if
  // the unit can hold none. Whoever searches it must not know the seed.
  [[nodiscard]] virtual std::optional<PlantedSamples> plant(const v1::Unit& unit, bool every_type,
                                                            uint64_t seed) const = 0;
  [[nodiscard]] virtual std::vector<KnownAnswer> known_answers(bool for_gpu) const = 0;
  // What `gpuclient bench` times if it is given no file. A drift of 0 leaves that to the analysis.
  [[nodiscard]] virtual std::vector<v1::Unit> benchmark_units(bool for_gpu,
                                                              double max_drift_hz_per_s) const = 0;

  // What its results mean: workunits/signals/searched_unit.h.
  [[nodiscard]] virtual const ResultReader& result_reader() const = 0;
  // How it makes units of recordings, if it does: workunits/intake/recording_splitter.h.
  [[nodiscard]] virtual const RecordingSplitter* splitter() const { return nullptr; }

  // Reads another program's unit file. Returns nothing if the analysis knows no such format.
  [[nodiscard]] virtual std::optional<v1::Unit> import_unit(std::string_view /*content*/) const {
    return std::nullopt;
  }
  // The extensions of the files that a result can be written as. One of them is "json".
  [[nodiscard]] virtual std::vector<std::string> result_formats() const { return {"json"}; }
};

// The build writes this from the list CHIRPGRID_ANALYSES in the top CMakeLists.txt.
const std::vector<const Analysis*>& all_analyses();

inline const Analysis& analysis_of(const v1::Unit& unit) {
  for (const Analysis* analysis : all_analyses()) {
    if (analysis->version_of(unit)) return *analysis;
  }
  throw InputError("the unit asks for an analysis that this program does not have");
}

inline std::unique_ptr<LoadedUnit> load_for_analysis(v1::Unit unit) {
  const Analysis& analysis = analysis_of(unit);
  return analysis.load(std::move(unit));
}

// Reads a result or checkpoint that this program made or has checked.
template <class Message>
Message parse_message(const std::string& bytes) {
  Message message;
  if (message.ParseFromString(bytes)) return message;
  throw InputError("a stored " + std::string(message.GetTypeName()) + " is damaged");
}

// What a device must offer to be given a unit, as "narrowband/1".
inline std::string versioned_name(const Analysis& analysis, uint32_t version) {
  return std::string(analysis.name()) + '/' + std::to_string(version);
}

}  // namespace chirpgrid
