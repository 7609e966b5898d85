// Finds a recording's signals by frequency, for the flags that compare one row with others.

#pragma once

#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "workunits/signals/catalogue.h"

namespace chirpgrid {

// It reads a few kilohertz of a recording when they are first asked for, and keeps them. So a page
// reads little, and an export reads each signal about once. For one view of a catalogue.
class SignalIndex {
 public:
  explicit SignalIndex(Catalogue& catalogue) : catalogue_(catalogue) {}

  // Visits the signals whose box meets the range, some perhaps twice. `visit` says whether to go
  // on, and must not use the index. Says whether it came to the end.
  bool scan(RecordingId recording, double low_hz, double high_hz,
            const std::function<bool(const NumberedSignal&)>& visit);

 private:
  // An interval tree in an array: the middle signal of any part is that part's root.
  struct Tile {
    std::vector<NumberedSignal> signals;  // By low_hz.
    std::vector<double> highest_hz;       // In the part that each is the root of.

    double note_highest(size_t first, size_t end);
    bool scan(size_t first, size_t end, double low_hz, double high_hz,
              const std::function<bool(const NumberedSignal&)>& visit) const;
  };

  const Tile& tile(RecordingId recording, int64_t number);

  Catalogue& catalogue_;
  std::map<std::pair<RecordingId, int64_t>, Tile> tiles_;
  size_t kept_ = 0;
};

}  // namespace chirpgrid
