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
// Shares are of the area that was asked for, in Hz times seconds, summed over the streams.

#pragma once

#include "server/store/recordings/searched_work.h"
#include "workunits/intake/search_plan.h"
#include "workunits/seti/signals/depth.h"
#include "workunits/signals/coverage/patches.h"

namespace chirpgrid::server {

struct Coverage {
  std::optional<SearchDepth> depth;  // Of its shallowest unit. Absent if it has none.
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
  void count(UnitState state, int64_t units);
};

struct SearchCoverage : Coverage {
  store::NamedSearch search;
  std::vector<std::string> ranges;  // Each is the JSON of a Selection.
  UnitTally units;

  // Whether "done" or "no signals" would mislead.
  [[nodiscard]] bool leaves_something_out() const {
    return searched_share < 1 || !blinded.empty() || units.full > 0;
  }
};

// From the layout alone, which knows nothing of silence or interference.
Coverage planned_coverage(const SearchPlan& plan);

// It reads each of the search's units once. A damaged one counts as unsearched.
SearchCoverage coverage_of(sqlite::Database& db, const store::NamedSearch& search);

}  // namespace chirpgrid::server
