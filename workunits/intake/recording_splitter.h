// What `gpuserver add` and `gpuclient search` ask of an analysis that searches recordings.

#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "workunits/intake/sample_remaker.h"
#include "workunits/recordings/recording.h"
#include "workunits/signals/hit.h"
#include "workunits/split/split.h"

namespace chirpgrid {

// Settings are stored and passed as one JSON object, of which each analysis reads its own keys.
struct SettingName {
  const char* key;
  const char* flag;
  const char* type;
  const char* help;
  // From what the user typed. It is null for a number, and throws InputError.
  std::vector<std::string> (*parse_list)(std::string text) = nullptr;
};

struct SplitRequest {
  const Recording& recording;       // A plan may read a little of it, and keeps no reference to it.
  std::span<const Stream> streams;  // All of the recording's, cut to the time that is asked for.
  const std::string& settings;
  FrequencyRange range;
  double false_alarm_share = 1;  // Of those that the settings allow. Other analyses have the rest.
};

// Takes a unit that is called by its slot and band, and gives it its name, date and pointing. The
// stream is an index into the recording's. It is called on the thread that called the maker.
using StreamUnitSink = std::function<void(size_t stream, SplitUnit)>;

// Makes one analysis's units of some of a recording's streams. These come in order, and always with
// all the polarisations of their channel.
class UnitMaker {
 public:
  virtual ~UnitMaker() = default;

  // Each cleaned band of voltages, in the order of split_stream, if the plan asks for them.
  virtual void take_band(size_t /*stream*/, const SplitUnit& /*band*/) {}
  // It follows the stream's bands. A maker that takes none reads the stream here.
  virtual void end_stream(size_t /*stream*/) {}
};

struct StreamSplit {
  int64_t units = 0;        // Without any, the next two are not set.
  v1::Unit typical_unit{};  // Without samples. The others cost about as much, and go as deep.
  UnitFrame covered{};      // The time and band of all its units together.
  // Its samples are in the units of this stream, which is another polarisation.
  std::optional<size_t> summed_into{};
  // If recipes draw on its bands: each unit takes most from so many, from a multiple of that on.
  int bands_a_recipe = 0;
};

struct RecordingSplit {
  std::vector<StreamSplit> streams{};
  int64_t units = 0;
  int64_t size_bytes = 0;     // Of all units, packed.
  int64_t scratch_bytes = 0;  // Of disk, needed besides while splitting.
  double operations = 0;
  std::vector<std::string> warnings{};
  // For each stream, the cleaned bands that the units are made of; or empty. Analyses that ask for
  // the same bands share one split, which is cleaned as the first of them asks.
  std::vector<StreamLayout> bands{};
  bool units_are_bands = false;  // They can then be the sources of another analysis's units.
  // The recording and the options outlive the maker.
  std::function<std::unique_ptr<UnitMaker>(Recording&, const SplitOptions&, StreamUnitSink)>
      start{};
};

// For an analysis whose units are the cleaned bands themselves.
RecordingSplit split_by_layout(const RecordingLayout& layout);

// Analysis::splitter gives it. It has no state, and its methods throw InputError.
class RecordingSplitter {
 public:
  virtual ~RecordingSplitter() = default;

  [[nodiscard]] virtual std::span<const SettingName> setting_names() const = 0;
  // Checks its own settings, and gives each that has a value. Equal settings give equal text.
  [[nodiscard]] virtual std::string complete_settings(const std::string& settings) const = 0;

  // How many searches it would run, each of which gets an equal share of the false alarms. With
  // none, the recording is not for this analysis.
  [[nodiscard]] virtual int searches_of(const RecordingDescription& recording,
                                        const std::string& settings) const = 0;
  [[nodiscard]] virtual RecordingSplit plan_split(const SplitRequest& request) const = 0;

  // Null unless its units come with recipes.
  [[nodiscard]] virtual std::unique_ptr<SampleRemaker> make_remaker() const { return nullptr; }
};

}  // namespace chirpgrid
