// Gives rows their flags and frames. They are worked out as rows are read, so that a new mask,
// label or result counts at once.

#pragma once

#include <map>
#include <vector>

#include "workunits/signals/flags/images.h"
#include "workunits/signals/flags/off_target.h"
#include "workunits/signals/frames/row_frames.h"

namespace chirpgrid {

// For one view of a catalogue.
class Flagger {
 public:
  explicit Flagger(Catalogue& catalogue)
      : catalogue_(catalogue), index_(catalogue), images_(catalogue, index_), frames_(catalogue) {}

  // Gives the row its flags, and says whether they pass the query's filters. Once they cannot, it
  // spares the work of the rest.
  bool flag(UnflaggedSignal& found, const SignalQuery& query = {});

 private:
  struct Interference {
    std::vector<FrequencyMask> masks;
    OffTargetScans off_target;
  };

  void locate_file_unit(SignalRow& row);
  Interference& interference_in(ProjectId project);
  bool earns(Flag flag, UnflaggedSignal& found);
  std::optional<RecordingId> seen_off_target_in(UnflaggedSignal& found);

  Catalogue& catalogue_;
  SignalIndex index_;
  ImageFinder images_;
  RowFrames frames_;
  std::map<ProjectId, Interference> projects_;
};

}  // namespace chirpgrid
