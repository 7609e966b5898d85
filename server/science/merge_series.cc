// The steps of merging that tell real pulses, triplets, Gaussians and autocorrelations from those
// that tones make.

#include "server/science/groups.h"
#include "server/science/kinship.h"
#include "server/science/leakage.h"

namespace chirpgrid::server {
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
      std::abs(spike.drift_hz_per_s - probe.drift_hz_per_s) - 3 * spike.drift_error_hz_per_s(),
      0.0);
}

// Whether the tone moves by under this many of the probe's bins during the probe's span.
bool keeps_pace(const Hit& spike, const Hit& probe, double bins) {
  return drift_mismatch(spike, probe) * probe.span_s * probe.spectrum_s < bins;
}

Cause strongest_leak(Groups& groups, const Hit& probe, TimeSpan during, double band_hz) {
  Cause cause;
  for (Group& group : groups) {
    for (const Hit& spike : group.own) {
      if (!spike.is_spike()) continue;
      cause.consider(group, spike, tone_leak(spike, probe, during, spike.spectrum_s, band_hz));
    }
  }
  return cause;
}

// The share of a fold's samples that a tone can raise. One that stays in the bin raises them all
// alike, which is no pulse.
double share_of_fold(const Hit& spike, const Hit& pulse, double band_hz) {
  if (spike.spectrum_s < pulse.period_s / 2) return 0.6 / pulse.summed;
  if (keeps_pace(spike, pulse, 1)) return 0;
  const double miss_hz = closest_hz(spike, pulse, spike.span(), band_hz);
  const double dwell_s = 2 * (pulse.bin_hz() + miss_hz) / drift_mismatch(spike, pulse);
  return std::min(std::ceil(dwell_s / pulse.period_s) / pulse.summed, 1.0);
}

// The tone that does most to make the pulse, if tones that sweep through its bin or beat in it
// account for it.
Group* maker_of_pulse(Groups& groups, const Hit& pulse, double band_hz) {
  Cause cause;
  double made = 0;
  double steady_amplitude = 0;
  for (Group& group : groups) {
    double passing = 0;
    double steady = 0;
    for (const Hit& spike : group.own) {
      if (!spike.is_spike()) continue;
      const double leak = tone_leak(spike, pulse, pulse.span(), spike.spectrum_s, band_hz);
      const double share = share_of_fold(spike, pulse, band_hz);
      passing = std::max(passing, leak * share);
      if (share == 0) steady = std::max(steady, leak);
      cause.consider(group, spike, leak);
    }
    made += passing + 2 * steady_amplitude * std::sqrt(steady);
    steady_amplitude += std::sqrt(steady);
  }
  const bool accounted =
      made > 0.02 * pulse.threshold && pulse.strength - kLeniency * made < pulse.threshold;
  return accounted ? cause.group : nullptr;
}

bool is_line_of(const Hit& bursts, const Group& group, double band_hz) {
  bool seen = false;
  for (const Hit& hit : group.own) {
    if (!hit.is_spike() || hit.span().shared_with(bursts.span()).length_s() <= 0) continue;
    if (!bursts_explain(bursts, hit, band_hz)) return false;
    if (group.straight && !keeps_pace(hit, bursts, 3)) return false;
    seen = true;
  }
  return seen;
}

// The groups of spikes that the bursts account for.
std::vector<Group*> lines_of(Groups& groups, const Hit& bursts, double band_hz) {
  std::vector<Group*> lines;
  for (Group& group : groups) {
    if (is_line_of(bursts, group, band_hz)) lines.push_back(&group);
  }
  return lines;
}

bool form_comb(const std::vector<Group*>& lines, const Hit& bursts) {
  std::vector<double> offsets_hz;
  for (const Group* line : lines) {
    const Hit& spike = line->own[0];
    offsets_hz.push_back(spike.frequency_hz - bursts.frequency_at(spike.time_s));
  }
  std::ranges::sort(offsets_hz);
  const double widest_hz = std::min(bursts.bin_hz(), kWidestCombHz);
  size_t run = 1;
  for (size_t i = 1; i < offsets_hz.size() && run < kCombLines; ++i) {
    run = offsets_hz[i] - offsets_hz[i - 1] < widest_hz ? run + 1 : 1;
  }
  return run >= kCombLines;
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
bool join_tone(Groups& groups, const Hit& hit, double band_hz) {
  if (hit.type == SignalType::kGaussian) {
    const Cause cause = strongest_leak(groups, hit, hit.span(), band_hz);
    if (!could_lift(kLeniency * cause.leak, hit)) return false;
    cause.group->add(hit, keeps_pace(*cause.spike, hit, 2) ? Role::kTrack : Role::kSideEffect);
    return true;
  }
  if (hit.type == SignalType::kPulse) {
    Group* maker = maker_of_pulse(groups, hit, band_hz);
    if (maker == nullptr || form_comb(lines_of(groups, hit, band_hz), hit)) return false;
    maker->add(hit, Role::kSideEffect);
    return true;
  }
  for (const double burst_s : {hit.time_s - hit.period_s, hit.time_s, hit.time_s + hit.period_s}) {
    const TimeSpan burst{burst_s - hit.spectrum_s, burst_s + hit.spectrum_s};
    const Cause cause = strongest_leak(groups, hit, burst, band_hz);
    if (!could_lift(kLeniency * cause.leak, hit)) continue;
    // A spike that is briefer than the period may be one of the bursts.
    if (cause.spike->spectrum_s < hit.period_s && keeps_pace(*cause.spike, hit, 2) &&
        is_line_of(hit, *cause.group, band_hz)) {
      continue;
    }
    cause.group->add(hit, Role::kSideEffect);
    return true;
  }
  return false;
}

}  // namespace

void add_series_hit(Groups& groups, const Hit& hit, double band_hz) {
  if (join_known(groups, hit, band_hz) || join_tone(groups, hit, band_hz)) return;
  Group train;
  train.add(hit, Role::kTrack);
  if (hit.type != SignalType::kGaussian) {
    const std::vector<Group*> lines = lines_of(groups, hit, band_hz);
    for (Group* line : lines) {
      train.take_in(*line, lines.size() > 1 ? std::optional(Role::kDiffuse) : std::nullopt);
    }
  }
  groups.push_back(std::move(train));
}

void add_autocorrelation(Groups& groups, const Hit& hit) {
  Cause cause;
  double amplitude = 0;
  for (Group& group : groups) {
    for (const Hit& known : group.own) {
      if (known.type == SignalType::kAutocorrelation && are_alike(known, hit)) {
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

}  // namespace chirpgrid::server
