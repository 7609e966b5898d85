// From a stream of samples to units, in bounded memory.

#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "chirpgrid/v1/cleaning.pb.h"
#include "chirpgrid/v1/unit.pb.h"
#include "workunits/recordings/stream.h"
#include "workunits/split/layout.h"

namespace chirpgrid {

struct SplitOptions {
  // For files with no names, of RecordingLayout::scratch_bytes in all. It should be on a disk.
  std::filesystem::path scratch_folder;
  unsigned threads = 0;  // To keep busy: 0 for one a core, up to 16. The units do not depend on it.
  int64_t memory_bytes = 880 << 20;  // For its threads' work. It must be 300 MiB or more.
  // Called often, on the calling thread, with the share of the stream that is done. It may throw.
  std::function<void(double)> on_progress;
  // A place that it refuses is not cleaned, and gives no unit.
  std::function<bool(const UnitPlace&)> is_wanted = [](const UnitPlace&) { return true; };
};

// A cleaned band that a unit is made from.
struct SourceBand {
  size_t stream = 0;
  int64_t slot = 0;
  int band = 0;
  double share = 0;  // Of the unit's samples.
};

struct SplitUnit {
  v1::Unit unit;  // Without its name, date and pointing.
  UnitPlace place;
  v1::Cleaning cleaning;
  // What recorded_samples.h decodes, at up to twice the size of the unit's samples. It is empty if
  // cleaning took nothing out, since the unit's own samples then show the recording.
  std::string recorded;
  std::vector<SampleRange> gaps{};  // Where masked samples gave way to made-up noise.
  // For a unit that the analysis's SampleRemaker can make again from its sources.
  std::string recipe{};
  std::vector<SourceBand> sources{};
};

// Called on the calling thread, slot by slot and band by band, while the next units are made. It
// may throw to end the split.
using UnitSink = std::function<void(SplitUnit)>;

// The reader must be at the first sample of layout.stream, and is called on the calling thread. The
// same samples and layout give the same units. A slot that is masked throughout gives none. Throws
// InputError if the reader ends early, and std::system_error if a scratch file fails.
void split_stream(StreamReader& reader, const StreamLayout& layout, const SplitOptions& options,
                  const UnitSink& sink);

}  // namespace chirpgrid
