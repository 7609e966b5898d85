// The steps of merging that tell real pulses, triplets, Gaussians and autocorrelations from those
// that tones make.

#include "workunits/signals/merging/groups.h"
#include "workunits/signals/merging/leakage.h"
#include "workunits/signals/merging/matching.h"

namespace chirpgrid {
namespace {

constexpr double kWidestCombHz = 80;  // Lines further apart are signals of their own.
constexpr size_t kCombLines = 3;      // Two tones beat, and that folds as well as a pulse does.

// Where a leak comes from.
struct Cause {
  Group* group = nullptr;
  const Hit* spike = nullptr;
  double leak = 0;

  void consider(Group& other_group, const Hit& other_spike, double other_leak) {
    if (other_leak > leak) *this = {&other_group, &other_spike, other_leak};
  }
};

double drift_mismatch(const Hit& spike, const Hit& probe) {
  return std::max(
      std::abs(spike.drift_hz_per_s - probe.drift_hz_per_s) - 3 * spike.drift_error_hz_per_s, 0.0);
}

// Whether the tone moves by under this many of the probe's bins during the probe's span.
bool keeps_pace(const Hit& spike, const Hit& probe, double bins) {
  return drift_mismatch(spike, probe) * probe.span_s * probe.spectrum_s < bins;
}

Cause strongest_leak(Groups& groups, const Hit& probe, TimeSpan during, double band_hz) {
  // A track has gaps, where its spikes gave way to their neighbours.
  constexpr double kLingerSpectra = 4;
  Cause cause;
  for (Group& group : groups) {
    for (const Hit& spike : group.own) {
      if (!spike.is_spike()) continue;
      cause.consider(group, spike,
                     tone_leak(spike, probe, during, kLingerSpectra * spike.spectrum_s, band_hz));
    }
  }
  return cause;
}

// The share of a fold's samples that a tone can raise. One that stays in the bin raises them all
// alike, which is no pulse.
double share_of_fold(const Hit& spike, const Hit& pulse, bool is_line, double band_hz) {
  if (spike.spectrum_s < pulse.period_s / 2) return 0.6 / pulse.summed;
  // A strong train folds almost as well at a drift that is a few bins off.
  const bool folds_often = pulse.summed > 16;
  if (keeps_pace(spike, pulse, is_line && folds_often ? 3 : 1)) return 0;
  const double miss_hz = closest_hz(spike, pulse, spike.span(), band_hz);
  const double dwell_s = 2 * (pulse.bin_hz() + miss_hz) / drift_mismatch(spike, pulse);
  return std::min(std::ceil(dwell_s / pulse.period_s) / pulse.summed, 1.0);
}

bool could_be_line(const Hit& bursts, const Group& group, double band_hz) {
  bool seen = false;
  for (const Hit& hit : group.own) {
    if (!hit.is_spike() || hit.span().shared_with(bursts.span()).length_s() <= 0) continue;
    if (!bursts_explain(bursts, hit, band_hz)) return false;
    if (group.straight && !keeps_pace(hit, bursts, 3)) return false;
    seen = true;
  }
  return seen;
}

const Hit& strongest_spike(const Group& group) {
  return *std::ranges::max_element(group.own, {},
                                   [](const Hit& hit) { return hit.is_spike() ? hit.power : 0; });
}

// Bursts give lines of like strength, close together, over much of their bin.
bool form_comb(const std::vector<Group*>& lines, const Hit& bursts) {
  double most = 0;
  for (const Group* line : lines) most = std::max(most, strongest_spike(*line).power);
  std::vector<double> offsets_hz;
  for (const Group* line : lines) {
    const Hit& spike = strongest_spike(*line);
    if (spike.power < most / 5) continue;
    offsets_hz.push_back(spike.frequency_hz - bursts.frequency_at(spike.time_s));
  }
  std::ranges::sort(offsets_hz);
  const double widest_hz = std::min(bursts.bin_hz(), kWidestCombHz);
  for (size_t first = 0, last = 1; last < offsets_hz.size(); ++last) {
    if (offsets_hz[last] - offsets_hz[last - 1] > widest_hz) first = last;
    const double width_hz = offsets_hz[last] - offsets_hz[first];
    if (last - first + 1 >= kCombLines && width_hz > bursts.bin_hz() / 5) return true;
  }
  return false;
}

// The lines of a comb drift as one, and lie whole multiples of the bursts' rate apart.
bool keeps_step(const Group& line, const std::vector<Group*>& lines, const Hit& bursts) {
  const Hit& own = strongest_spike(line);
  const auto in_step = std::ranges::count_if(lines, [&](const Group* other) {
    const Hit& spike = strongest_spike(*other);
    const double apart_hz = spike.frequency_at(own.time_s) - own.frequency_hz;
    const double doubt_hz = 2 * std::max(own.bin_hz(), spike.bin_hz()) +
                            std::abs(apart_hz) * 2 * bursts.spectrum_s / bursts.span_s;
    return move_together(own, spike) &&
           std::abs(std::remainder(apart_hz, 1 / bursts.period_s)) < doubt_hz;
  });
  return static_cast<size_t>(in_step) >= kCombLines;
}

// The groups of spikes that the bursts account for.
struct Lines {
  Lines(Groups& all, const Hit& bursts, double band_hz) {
    if (bursts.type == v1::Detection::GAUSSIAN) return;
    for (Group& group : all) {
      if (could_be_line(bursts, group, band_hz)) groups.push_back(&group);
    }
    std::vector<Group*> in_step = groups;
    std::erase_if(in_step, [&](const Group* line) { return !keeps_step(*line, groups, bursts); });
    comb = form_comb(in_step, bursts);
    std::erase_if(groups, [&](const Group* line) {
      return !(comb && std::ranges::count(in_step, line) > 0) &&
             !singles_out(bursts, strongest_spike(*line));
    });
  }
  [[nodiscard]] bool hold(const Group& group) const {
    return std::ranges::count(groups, &group) > 0;
  }

  std::vector<Group*> groups;
  bool comb = false;
};

// The tone that does most to make the pulse, if tones account for it: by sweeping through its bin,
// by beating in it, or by their keying.
Group* maker_of_pulse(Groups& groups, const Hit& pulse, const Lines& lines, double band_hz) {
  Cause cause;
  double made = 0;
  double steady_amplitude = 0;
  for (Group& group : groups) {
    double passing = 0;
    double steady = 0;
    for (const Hit& spike : group.own) {
      if (!spike.is_spike()) continue;
      const double leak = tone_leak(spike, pulse, pulse.span(), spike.spectrum_s, band_hz);
      const double share = share_of_fold(spike, pulse, lines.hold(group), band_hz);
      passing = std::max(passing, leak * share);
      if (share == 0) steady = std::max(steady, leak);
      cause.consider(group, spike, leak);
    }
    // The beat of lines that are in the bin is known well, and needs less leniency.
    const double beat = 2 * steady_amplitude * std::sqrt(steady);
    made += passing + (lines.hold(group) ? beat / 2 : beat + steady);
    steady_amplitude += std::sqrt(steady);
  }
  const bool accounted =
      made > 0.02 * pulse.threshold && pulse.strength - kLeniency * made < pulse.threshold;
  return accounted ? cause.group : nullptr;
}

// Says whether the hit is more of a pulse, triplet or Gaussian that is known already.
bool join_known(Groups& groups, const Hit& hit, double band_hz) {
  for (Group& group : groups) {
    if (std::ranges::any_of(group.own, [&](const Hit& known) {
          return !known.is_spike() && are_alike(known, hit);
        })) {
      group.add(hit, Role::kTrack);
      return true;
    }
  }
  for (Group& group : groups) {
    if (std::ranges::any_of(group.own, [&](const Hit& known) {
          return !known.is_spike() && bursts_explain(known, hit, band_hz);
        })) {
      group.add(hit, Role::kSideEffect);
      return true;
    }
  }
  return false;
}

// Says whether a tone has a part in the hit, which is then in that tone's group.
bool join_tone(Groups& groups, const Hit& hit, const Lines& lines, double band_hz) {
  if (hit.type == v1::Detection::GAUSSIAN) {
    const Cause cause = strongest_leak(groups, hit, hit.span(), band_hz);
    if (!could_lift(kLeniency * cause.leak, hit)) return false;
    cause.group->add(hit, keeps_pace(*cause.spike, hit, 2) ? Role::kTrack : Role::kSideEffect);
    return true;
  }
  if (hit.type == v1::Detection::PULSE) {
    Group* maker = lines.comb ? nullptr : maker_of_pulse(groups, hit, lines, band_hz);
    if (maker == nullptr) return false;
    maker->add(hit, Role::kSideEffect);
    return true;
  }
  for (const double burst_s : {hit.time_s - hit.period_s, hit.time_s, hit.time_s + hit.period_s}) {
    const TimeSpan burst{burst_s - hit.spectrum_s, burst_s + hit.spectrum_s};
    const Cause cause = strongest_leak(groups, hit, burst, band_hz);
    if (!could_lift(kLeniency * cause.leak, hit)) continue;
    // A spike that is briefer than the period may be one of the bursts.
    if (cause.spike->spectrum_s < hit.period_s && keeps_pace(*cause.spike, hit, 2) &&
        lines.hold(*cause.group)) {
      continue;
    }
    cause.group->add(hit, Role::kSideEffect);
    return true;
  }
  return false;
}

}  // namespace

void add_series_hit(Groups& groups, const Hit& hit, double band_hz) {
  if (join_known(groups, hit, band_hz)) return;
  const Lines lines(groups, hit, band_hz);
  if (join_tone(groups, hit, lines, band_hz)) return;
  Group train;
  train.add(hit, Role::kTrack);
  for (Group* line : lines.groups) {
    train.take_in(*line, lines.groups.size() > 1 ? std::optional(Role::kDiffuse) : std::nullopt);
  }
  groups.push_back(std::move(train));
}

void add_autocorrelation(Groups& groups, const Hit& hit) {
  Cause cause;
  double amplitude = 0;
  for (Group& group : groups) {
    for (const Hit& known : group.own) {
      if (known.type == v1::Detection::AUTOCORRELATION && are_alike(known, hit)) {
        return group.add(hit, Role::kTrack);
      }
      if (!known.is_spike()) continue;
      const double leak = autocorrelation_leak(known, hit);
      amplitude += leak;
      cause.consider(group, known, leak);
    }
  }
  if (could_lift(kLeniency * amplitude * amplitude, hit)) {
    cause.group->add(hit, Role::kSideEffect);
  } else {
    groups.emplace_back().add(hit, Role::kTrack);
  }
}

}  // namespace chirpgrid
