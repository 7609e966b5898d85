// What `gpuserver add` and `gpuclient search` ask of an analysis that searches recordings.

#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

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

struct StreamSplit {
  int64_t units = 0;        // Without any, the rest is not set.
  v1::Unit typical_unit{};  // Without samples. The others cost as much, and are searched as deeply.
  UnitFrame covered{};      // The time and band of all its units together.
  std::function<void(StreamReader&, const SplitOptions&, const UnitSink&)> run{};
};

struct RecordingSplit {
  std::vector<StreamSplit> streams{};
  int64_t units = 0;
  int64_t size_bytes = 0;     // Of all units.
  int64_t scratch_bytes = 0;  // Of disk, needed besides while splitting.
  double operations = 0;
  std::vector<std::string> warnings{};
};

// For an analysis whose units are cleaned bands of voltages, as workunits/split makes them.
inline RecordingSplit split_by_layout(const RecordingLayout& all) {
  RecordingSplit split{{}, all.units, all.size_bytes, all.scratch_bytes, all.operations};
  for (const StreamLayout& layout : all.streams) {
    StreamSplit& stream = split.streams.emplace_back();
    if (layout.units() == 0) continue;
    // A layout leaves no gaps between its bands, nor between its slots.
    const UnitPlace first = layout.place(0, 0);
    const UnitPlace last = layout.place(layout.bands - 1, layout.slots - 1);
    const double duration_s = last.start_s + last.duration_s - first.start_s;
    stream = {layout.units(),
              layout.blank_unit(0),
              {{}, first.start_s, duration_s, first.usable.low_hz, last.usable.high_hz},
              [layout](StreamReader& reader, const SplitOptions& options, const UnitSink& sink) {
                split_stream(reader, layout, options, sink);
              }};
  }
  return split;
}

// Analysis::splitter gives it. It has no state, and its methods throw InputError.
class RecordingSplitter {
 public:
  virtual ~RecordingSplitter() = default;

  [[nodiscard]] virtual std::span<const SettingName> setting_names() const = 0;
  // Checks its own settings, and gives each that has a value. Equal settings give equal text, which
  // no other analysis gives.
  [[nodiscard]] virtual std::string complete_settings(const std::string& settings) const = 0;

  [[nodiscard]] virtual bool can_search(const RecordingDescription& recording) const = 0;
  // The streams are all of one recording's, cut to the time that is asked for.
  [[nodiscard]] virtual RecordingSplit plan_split(std::span<const Stream> streams,
                                                  const std::string& settings,
                                                  FrequencyRange range) const = 0;
};

}  // namespace chirpgrid
