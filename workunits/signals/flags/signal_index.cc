#include "workunits/signals/flags/signal_index.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace chirpgrid {
namespace {

constexpr double kTileHz = 4096;
constexpr size_t kMostKeptSignals = 400'000;  // About 70 MB. A tile counts as one more.

int64_t tile_number(double frequency_hz) {
  return std::llround(std::floor(frequency_hz / kTileHz));
}

}  // namespace

double SignalIndex::Tile::note_highest(size_t first, size_t end) {
  if (first == end) return -std::numeric_limits<double>::infinity();
  const size_t root = first + (end - first) / 2;
  highest_hz[root] = std::max(
      {signals[root].signal.high_hz, note_highest(first, root), note_highest(root + 1, end)});
  return highest_hz[root];
}

bool SignalIndex::Tile::scan(size_t first, size_t end, double low_hz, double high_hz,
                             const std::function<bool(const NumberedSignal&)>& visit) const {
  const size_t root = first + (end - first) / 2;
  if (first == end || highest_hz[root] < low_hz) return true;
  if (!scan(first, root, low_hz, high_hz, visit)) return false;
  if (signals[root].signal.low_hz > high_hz) return true;
  if (signals[root].signal.high_hz >= low_hz && !visit(signals[root])) return false;
  return scan(root + 1, end, low_hz, high_hz, visit);
}

const SignalIndex::Tile& SignalIndex::tile(RecordingId recording, int64_t number) {
  if (const auto known = tiles_.find({recording, number}); known != tiles_.end()) {
    return known->second;
  }
  if (kept_ > kMostKeptSignals) {
    tiles_.clear();
    kept_ = 0;
  }
  const double low_hz = static_cast<double>(number) * kTileHz;
  Tile read{catalogue_.signals_meeting(recording, low_hz, low_hz + kTileHz), {}};
  std::ranges::sort(read.signals, {},
                    [](const NumberedSignal& entry) { return entry.signal.low_hz; });
  read.highest_hz.resize(read.signals.size());
  read.note_highest(0, read.signals.size());
  kept_ += read.signals.size() + 1;
  return tiles_[{recording, number}] = std::move(read);
}

bool SignalIndex::scan(RecordingId recording, double low_hz, double high_hz,
                       const std::function<bool(const NumberedSignal&)>& visit) {
  for (int64_t number = tile_number(low_hz); number <= tile_number(high_hz); ++number) {
    const Tile& part = tile(recording, number);
    if (!part.scan(0, part.signals.size(), low_hz, high_hz, visit)) return false;
  }
  return true;
}

}  // namespace chirpgrid
