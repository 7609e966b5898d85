// A server's signals, made from hits with no search, for tests and benchmarks that need many.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "server/signals/joiner.h"
#include "server/store/folder/data_folder.h"

namespace chirpgrid::server {

inline constexpr double kMadeUpCenterHz = 1420e6;
inline constexpr double kMadeUpRateHz = 8000;

struct MadeUpRecording {
  std::optional<double> start_unix_s{};
  double duration_s = 16;
  bool off_target = false;
  int channels = 1;  // Side by side, around the centre.
  double center_hz = kMadeUpCenterHz;
};

// A signal as one unit sees it.
struct SeenTone {
  double start_hz = 0;  // From kMadeUpCenterHz, at the recording's start.
  double drift_hz_per_s = 0;
  double cn0_hz = 100;
  double bend_hz_per_s2 = 0;
  TimeSpan on{0, 1e9};
  double period_s = 0;  // With one, it is a pulse.
  bool broadband = false;
  double vagueness_hz = 0;  // It adds to the error of its frequency.
};

struct MadeUpUnit {
  double start_s = 0;
  double duration_s = 16;
  int channel = 0;
};

class MadeUpCatalogue {
 public:
  explicit MadeUpCatalogue(const store::DataFolder& folder);

  RecordingId add_recording(const MadeUpRecording& recording);
  // It has no standing result yet. Each tone gives a hit in each of its eight spectra.
  UnitSignals add_unit(RecordingId recording, const MadeUpUnit& place,
                       const std::vector<SeenTone>& tones);
  // A recording with one unit, which stands.
  RecordingId observe(const MadeUpRecording& recording, const std::vector<SeenTone>& tones);

  // Each merges in a transaction of its own, as a server does whose results come one by one.
  void stand(const UnitSignals& unit);
  void fall(UnitSignals unit);

  // Those of SQLite's virtual machine, which the site's limit counts too. They do not depend on the
  // computer's speed.
  int64_t sql_steps_of(const std::function<void()>& work);

  sqlite::Database& db() { return db_; }

 private:
  sqlite::Database db_;
  PieceCache cache_;
};

// Twenty, 190 Hz apart, with strengths that change with the seed.
std::vector<SeenTone> twenty_carriers(uint64_t seed, double drift_hz_per_s = 0);

}  // namespace chirpgrid::server
