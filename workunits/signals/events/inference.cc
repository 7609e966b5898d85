#include "workunits/signals/events/inference.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "common/text.h"
#include "common/utc.h"

namespace chirpgrid {
namespace {

// Slews take a minute or two, and a calibration between two scans a few more.
constexpr double kLongestScanGapS = 900;
// The Moon moves by this much between two scans of five minutes.
constexpr double kSamePointingDegrees = 0.1;

using Recordings = std::vector<RecordingFacts*>;
using Pointings = std::vector<Recordings>;  // In order of time. Each has the files of one scan.

// "off" must be a word of its own: HIP1_OFF or off2, but not Hoffleit. Parkes's reference scans end
// in _R.
bool is_named_off(const RecordingFacts& scan) {
  const std::string name = fold_case(scan.source_name.empty() ? scan.name : scan.source_name);
  const auto is_letter = [&](size_t at) {
    return at < name.size() && name[at] >= 'a' && name[at] <= 'z';
  };
  for (size_t at = name.find("off"); at != std::string::npos; at = name.find("off", at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + 3)) return true;
  }
  return scan.source_name.ends_with("_R");
}

bool is_called_off(const RecordingFacts& scan) {
  return scan.off_target_is_given ? scan.off_target : is_named_off(scan);
}

bool point_apart(const RecordingFacts& a, const RecordingFacts& b) {
  if (!a.right_ascension_hours || !a.declination_degrees || !b.right_ascension_hours ||
      !b.declination_degrees) {
    return false;
  }
  const double across = 15 *
                        std::remainder(*a.right_ascension_hours - *b.right_ascension_hours, 24) *
                        std::cos(*a.declination_degrees * std::numbers::pi / 180);
  return std::hypot(across, *a.declination_degrees - *b.declination_degrees) > kSamePointingDegrees;
}

bool are_of_one_source(const RecordingFacts& a, const RecordingFacts& b) {
  return a.source_name == b.source_name && !point_apart(a, b) &&
         is_called_off(a) == is_called_off(b);
}

Pointings in_order_of_time(Recordings recordings) {
  const bool is_dated =
      std::ranges::all_of(recordings, [](const auto* one) { return one->start.has_value(); });
  if (is_dated) std::ranges::stable_sort(recordings, {}, &RecordingFacts::start);
  Pointings scans;
  for (RecordingFacts* one : recordings) {
    const bool is_another_file = is_dated && !scans.empty() &&
                                 start_together(*scans.back()[0], *one) &&
                                 are_of_one_source(*scans.back()[0], *one);
    (is_another_file ? scans.back() : scans.emplace_back()).push_back(one);
  }
  return scans;
}

// Two receivers may observe at once, each in a pattern of its own.
std::vector<Recordings> by_band(Recordings recordings) {
  const auto edge_hz = [](const RecordingFacts* one, double side) {
    return one->center_frequency_hz.value_or(0) + side * one->sample_rate_hz / 2;
  };
  std::ranges::stable_sort(recordings, {}, [&](const auto* one) { return edge_hz(one, -1); });
  std::vector<Recordings> bands;
  double high_hz = -std::numeric_limits<double>::infinity();
  for (RecordingFacts* one : recordings) {
    (edge_hz(one, -1) > high_hz ? bands.emplace_back() : bands.back()).push_back(one);
    high_hz = std::max(high_hz, edge_hz(one, 1));
  }
  return bands;
}

// Scans [first, end), of which `target` and every second one after it are on target.
struct Alternation {
  size_t first = 0;
  size_t target = 0;
  size_t end = 0;

  [[nodiscard]] bool is_off(size_t scan) const { return scan % 2 != target % 2; }
};

class PatternFinder {
 public:
  PatternFinder(Pointings scans, bool is_named) : scans_(std::move(scans)), is_named_(is_named) {}

  void assign_roles() const {
    for (size_t target = 0, unused = 0; target < scans_.size();) {
      const Alternation run = run_from(target, unused);
      if (is_plain(run)) {
        assign(run);
        target = unused = run.end;
      } else {
        // Its last two scans may yet begin another.
        target = std::max(target + 3, run.end) - 2;
      }
    }
  }

 private:
  [[nodiscard]] const RecordingFacts& scan(size_t index) const { return *scans_[index][0]; }

  [[nodiscard]] bool has_next(size_t index) const {
    if (index + 1 >= scans_.size()) return false;
    if (is_named_) return true;
    const RecordingFacts& one = scan(index);
    const double gap_s =
        (scan(index + 1).start.value() - one.start.value()).count() - one.duration_s;
    return gap_s <= std::max(kLongestScanGapS, one.duration_s);
  }
  [[nodiscard]] bool is_left(size_t index) const {
    return has_next(index) && !are_of_one_source(scan(index), scan(index + 1));
  }
  [[nodiscard]] bool is_returned_to(size_t index) const {
    return is_left(index) && has_next(index + 1) && are_of_one_source(scan(index), scan(index + 2));
  }

  [[nodiscard]] Alternation run_from(size_t target, size_t first_unused) const {
    if (is_called_off(scan(target))) return {target, target, target};
    size_t last = target;
    while (is_returned_to(last)) last += 2;
    Alternation run{target, target, last + 1};
    // The next scan may be the next cadence's target.
    if (is_left(last) && (is_called_off(scan(last + 1)) || !is_returned_to(last + 1))) ++run.end;
    if (target > first_unused && is_left(target - 1) &&
        (is_called_off(scan(target - 1)) || run.end == last + 1)) {
      --run.first;
    }
    return run;
  }

  [[nodiscard]] bool is_plain(const Alternation& run) const {
    std::vector<const RecordingFacts*> others;
    for (size_t i = run.first; i < run.end; ++i) {
      if (run.is_off(i)) others.push_back(&scan(i));
    }
    if (others.empty()) return false;
    const std::string& target = scan(run.target).source_name;
    if (run.end - run.target <= 2) {
      const std::string_view stem = std::string_view(target).substr(0, target.rfind('_'));
      return !stem.empty() && std::ranges::all_of(others, [&](const auto* other) {
        return is_named_off(*other) && other->source_name.starts_with(stem);
      });
    }
    return is_named_ ||
           std::ranges::all_of(others, [](const auto* other) { return is_called_off(*other); }) ||
           std::ranges::any_of(
               others, [&](const auto* other) { return !are_of_one_source(*other, *others[0]); });
  }

  [[nodiscard]] std::string name_of(const Alternation& run) const {
    for (size_t i = run.target; i < run.end; i += 2) {
      for (const RecordingFacts* one : scans_[i]) {
        if (!one->cadence.empty() && !one->off_target) return one->cadence;
      }
    }
    const RecordingFacts& target = scan(run.target);
    return fmt::format("{}_{}", target.source_name.empty() ? "cadence" : target.source_name,
                       utc_text(target.start.value().time_since_epoch().count(), "%Y%m%dT%H%M%S"));
  }

  void assign(const Alternation& run) const {
    const std::string name = is_named_ ? scan(run.target).cadence : name_of(run);
    for (size_t i = run.first; i < run.end; ++i) {
      for (RecordingFacts* one : scans_[i]) {
        one->cadence = name;
        if (!one->off_target_is_given) one->off_target = run.is_off(i);
      }
    }
  }

  Pointings scans_;
  bool is_named_;  // The user has said that they are all one cadence.
};

void assign_all_roles(std::span<RecordingFacts* const> recordings) {
  Recordings ungrouped;
  std::map<std::string, Recordings> named;
  for (RecordingFacts* one : recordings) {
    if (!one->cadence_is_given && one->start) ungrouped.push_back(one);
    if (!one->cadence_is_given || one->cadence.empty()) continue;
    named[one->cadence].push_back(one);
    if (is_called_off(*one)) one->off_target = true;
  }
  for (Recordings& band : by_band(std::move(ungrouped)))
    PatternFinder(in_order_of_time(std::move(band)), false).assign_roles();
  for (auto& [name, scans] : named)
    PatternFinder(in_order_of_time(std::move(scans)), true).assign_roles();
}

std::string describe_roles(const std::string& cadence, const Recordings& recordings) {
  constexpr size_t kMostNamed = 6;
  const auto side = [&](bool off_target) {
    std::set<std::string> names;
    int count = 0;
    for (const RecordingFacts* one : recordings) {
      if (one->off_target != off_target) continue;
      ++count;
      if (names.size() <= kMostNamed)
        names.insert(one->source_name.empty() ? one->name : one->source_name);
    }
    return fmt::format("{} {} target ({}{})", count, off_target ? "off" : "on",
                       fmt::join(names, ", "), names.size() > kMostNamed ? ", ..." : "");
  };
  return fmt::format(
      "inferred from sources and times: cadence {} has {} and {}. If that is wrong, give "
      "--cadence, --on-target or --off-target",
      cadence, side(false), side(true));
}

}  // namespace

bool start_together(const RecordingFacts& a, const RecordingFacts& b) {
  return std::abs((a.start.value() - b.start.value()).count()) <
         std::min(a.duration_s, b.duration_s) / 2;
}

InferredRoles infer_cadences(std::span<RecordingFacts* const> recordings) {
  std::vector<std::pair<std::string, bool>> before;
  for (const RecordingFacts* one : recordings) before.emplace_back(one->cadence, one->off_target);
  assign_all_roles(recordings);

  InferredRoles inferred;
  std::map<std::string, Recordings> changed;
  for (size_t i = 0; i < recordings.size(); ++i) {
    if (before[i] == std::pair(recordings[i]->cadence, recordings[i]->off_target)) continue;
    inferred.changed.push_back(i);
    changed.try_emplace(recordings[i]->cadence);
  }
  for (RecordingFacts* one : recordings) {
    if (const auto cadence = changed.find(one->cadence); cadence != changed.end())
      cadence->second.push_back(one);
  }
  for (const auto& [name, scans] : changed) inferred.notes.push_back(describe_roles(name, scans));
  return inferred;
}

}  // namespace chirpgrid
