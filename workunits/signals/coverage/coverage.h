// What one search of a recording covers, so that "nothing found" can be quoted as an upper limit.
//
//   frequency ^ +---------------------------+-----+  asked for: each stream, within each range
//             | | unit  :  | unit  :  | unit|     |
//             | |=======:==|=======:==|=====|     |  = blinded by a carrier
//             | | unit  :  | unit  :  | unit|     |  : where units overlap, it counts once
//             | +---------------------------+-----+
//             +-------------------------------^---> time
//                                             a stream too short for a unit
//
// Shares are of the area that was asked for, in Hz times seconds, summed over the streams. With
// several analyses, a share is the least of theirs. Where a later one has no unit, as in a stream
// that is too short for it, it is as far on as the earlier ones.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "workunits/recordings/stream.h"
#include "workunits/signals/coverage/patches.h"
#include "workunits/signals/searched_unit.h"

namespace chirpgrid {

// The part of a recording to search: sky frequencies, and seconds from its first sample.
struct Selection {
  std::optional<double> low_hz;
  std::optional<double> high_hz;
  std::optional<double> from_s;
  std::optional<double> to_s;

  friend bool operator==(const Selection&, const Selection&) = default;
};

struct Coverage {
  // Each analysis is as deep as its shallowest unit. The weakest tone is the deepest analysis's,
  // and the rest is from the first that has it. It is absent if there are no units.
  std::optional<SearchDepth> depth;
  double max_drift_hz_per_s = 0;
  double share_in_units = 0;  // Whatever their state.
  double final_share = 0;     // What searched_share will be once the queue is empty.
  double searched_share = 0;  // In units with a standing result, less what is blinded in each.
  std::vector<Patch> blinded;
};

struct UnitTally {
  int64_t searched = 0;  // These four add up to all the units.
  int64_t waiting = 0;   // Queued, leased, or with a result that is still to be checked.
  int64_t parked = 0;
  int64_t cancelled = 0;
  int64_t unconfirmed = 0;  // These two are among the searched.
  int64_t full = 0;         // Their results had no room for more detections.

  [[nodiscard]] int64_t total() const { return searched + waiting + parked + cancelled; }
};

struct NamedSearch {
  SearchId id{};
  RecordingId recording{};
  std::string recording_name;
  std::string project_name;
  std::string settings = "{}";
  bool cancelled = false;
  bool wholly_added = false;
  // Its units as they were laid out, or its streams where those are more.
  int64_t rows_to_read = 0;
};

struct SearchCoverage : Coverage {
  NamedSearch search;
  std::vector<std::string> ranges;  // Each is the JSON of a Selection.
  UnitTally units;

  // Whether "done" or "no signals" would mislead.
  [[nodiscard]] bool leaves_something_out() const {
    return searched_share < 1 || !blinded.empty() || units.full > 0;
  }
};

// The work behind a list of signals: what is searched, and what the list may therefore lack.
struct WorkTally {
  UnitTally units;                       // With those that were added as files.
  std::vector<SearchCoverage> searches;  // The oldest first.
  double max_drift_hz_per_s = 0;         // Of the work that has results, or else of all.
  // Units that were not read. They count by their state, but nothing else is known of them.
  int64_t unread_units = 0;
  bool has_server = true;  // Without one, no other command can list the searches.

  [[nodiscard]] bool leaves_something_out() const;
};

// What follows from a unit's settings.
struct UnitScope {
  ptrdiff_t analysis = 0;  // Its place among the program's analyses.
  SearchDepth depth;
  int polarisations = 1;
};

// Works out the coverage of one search from its units, which may come in any order.
class CoverageSurvey {
 public:
  enum class Progress : uint8_t { kWaiting, kSearched, kCancelled };

  // Every stream must be asked for before the first unit is added.
  void ask_for(StreamId id, const Stream& stream, const Selection& selection);
  void add(StreamId stream, const SearchedUnit& unit, const UnitScope& scope, Progress progress);
  [[nodiscard]] Coverage coverage() const;

 private:
  using StreamKey = std::tuple<int, int, int>;  // Channel, segment and polarisation.
  using Covers = std::vector<WeightedPatch>;

  struct AnalysisCovers {
    Covers in_units;
    Covers in_the_end;
    Covers searched;
  };
  struct StreamCovers {
    std::vector<Patch> asked;
    std::map<ptrdiff_t, AnalysisCovers> by_analysis;

    [[nodiscard]] double covered_hz_s(ptrdiff_t analysis, Covers AnalysisCovers::*covers) const;
  };

  [[nodiscard]] double share_of(Covers AnalysisCovers::*covers) const;

  Coverage coverage_;
  std::map<ptrdiff_t, SearchDepth> depths_;  // By analysis.
  std::map<StreamId, StreamKey> keys_;
  std::map<StreamKey, StreamCovers> streams_;
};

}  // namespace chirpgrid
