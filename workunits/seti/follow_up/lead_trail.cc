#include "workunits/seti/follow_up/lead_trail.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "workunits/seti/exact/triplets.h"
#include "workunits/seti/follow_up/nearby_tracks.h"

namespace chirpgrid {
namespace {

constexpr uint32_t kLengthReach = 4;  // The FFT may be so many times longer, or shorter.
// Of the threshold. Where the lead's bursts show less on their best track, nothing will pass.
constexpr double kLeastPromise = 0.7;
// The mean of a short series changes from track to track, so more than the best one are judged.
constexpr uint32_t kSpectraJudgedAtOneLength = 8192;
constexpr uint32_t kPeriodReachSteps = 2;

// The spectra of one length that hold a lead's bursts, and a track through them.
struct LeadBursts {
  const LengthPlan* length = nullptr;
  std::vector<uint32_t> spectra;
  uint32_t spectra_a_burst = 1;  // Of which the strongest counts.
  UnitTrack track;
  double promise = 0;  // Roughly the share of the threshold that they reach.
};

// Those that the fold adds up in the highest value of its profile.
std::vector<uint32_t> spectra_of_peak(std::span<const double> powers, double cap,
                                      const v1::Fold& fold) {
  const Period period{fold.base_folds(), fold.period_steps()};
  std::vector<uint32_t> phases(period.profile_length());
  std::vector<double> heights((period.profile_length() >> fold.level()) + 1);
  for (uint32_t i = 0; i < phases.size(); ++i) {
    uint32_t phase = i;
    uint32_t length = period.profile_length();
    for (uint32_t level = 0; level < fold.level() && phase < length; ++level, length /= 2) {
      if (phase >= (length + 1) / 2) phase -= (length + 1) / 2;
    }
    // The middle of an odd profile is dropped, which the last height stands for.
    phases[i] = phase < length ? phase : heights.size() - 1;
    for (uint32_t row = 0; row < period.base_folds; ++row)
      heights[phases[i]] += std::min(powers[period.row_start(row) + i], cap);
  }
  const auto peak = std::max_element(heights.begin(), heights.end() - 1) - heights.begin();
  std::vector<uint32_t> spectra;
  for (uint32_t i = 0; i < phases.size(); ++i) {
    for (uint32_t row = 0; row < period.base_folds && phases[i] == peak; ++row)
      spectra.push_back(period.row_start(row) + i);
  }
  return spectra;
}

std::vector<uint32_t> all_spectra_of(const LengthPlan& length) {
  std::vector<uint32_t> spectra(length.spectra);
  std::iota(spectra.begin(), spectra.end(), 0);
  return spectra;
}

// A burst that straddles two spectra may have given the lead its weaker part.
void add_neighbours(LeadBursts& bursts) {
  std::vector<uint32_t> spectra;
  for (size_t first = 0; first < bursts.spectra.size(); first += bursts.spectra_a_burst) {
    for (uint32_t i = 0; i < bursts.spectra_a_burst + 2; ++i)
      spectra.push_back(std::clamp(bursts.spectra[first] + i, 1U, bursts.length->spectra) - 1);
  }
  bursts.spectra = std::move(spectra);
  bursts.spectra_a_burst += 2;
}

class LeadTrail {
 public:
  LeadTrail(const PreparedUnit& unit, const Plan& plan, const v1::SetiRecord& lead,
            PulseFolder& folder)
      : unit_(unit),
        plan_(plan),
        lead_(lead),
        folder_(folder),
        band_(unit, track_of(plan.band, lead), lead.fft_length() / kLengthReach,
              std::min(lead.fft_length() * kLengthReach, plan.lengths.back().fft_length)) {}

  std::optional<v1::SetiRecord> follow() {
    LeadBursts own = bursts_of_lead();
    search_length(own);
    for (const bool longer : {false, true}) {
      LeadBursts bursts = own;
      for (uint32_t times = 2; times <= kLengthReach && move_on(bursts, longer); times *= 2) {
        search_length(bursts);
        if (bursts.promise < kLeastPromise) break;
      }
    }
    return best_;
  }

 private:
  [[nodiscard]] double noise_power(uint32_t fft_length) const {
    if (lead_.type() == v1::Detection::SPIKE) return plan_.mean_sample_power * fft_length;
    return lead_.mean_power() * fft_length / lead_.fft_length();
  }

  [[nodiscard]] LeadBursts bursts_of_lead() {
    LeadBursts bursts{
        &plan_.length_of(lead_.pair()), {lead_.position()}, 1, track_of(plan_.band, lead_)};
    if (lead_.type() == v1::Detection::TRIPLET) {
      bursts.spectra = {lead_.triplet().first(), lead_.triplet().middle(), lead_.triplet().last()};
    } else if (lead_.type() == v1::Detection::PULSE) {
      bursts.spectra = spectra_of_peak(
          band_.powers(bursts.track, lead_.fft_length(), all_spectra_of(*bursts.length)),
          plan_.rule.pulse_power_cap * lead_.mean_power(), lead_.fold());
    }
    return bursts;
  }

  // Says whether the lead's type is sought at the next length.
  bool move_on(LeadBursts& bursts, bool longer) const {
    const uint32_t from = bursts.length->fft_length;
    const auto next =
        std::ranges::find(plan_.lengths, longer ? from * 2 : from / 2, &LengthPlan::fft_length);
    if (next == plan_.lengths.end()) return false;
    std::vector<uint32_t> spectra;
    for (const uint32_t spectrum : bursts.spectra) {
      spectra.push_back(longer ? spectrum / 2 : 2 * spectrum);
      if (!longer) spectra.push_back(2 * spectrum + 1);
    }
    bursts = {&*next, std::move(spectra), longer ? 1U : 2U, bursts.track};
    return lead_.type() == v1::Detection::SPIKE     ? next->spikes
           : lead_.type() == v1::Detection::TRIPLET ? next->triplets
                                                    : next->pulses;
  }

  // The bursts as they show on another track.
  [[nodiscard]] LeadBursts seen_on(UnitTrack track, const LeadBursts& bursts) {
    const uint32_t fft_length = bursts.length->fft_length;
    const std::vector<double> powers = band_.powers(track, fft_length, bursts.spectra);
    LeadBursts seen{bursts.length, {}, 1, track};
    double least = INFINITY;
    double sum = 0;
    for (auto first = powers.begin(); first != powers.end(); first += bursts.spectra_a_burst) {
      const auto strongest = std::max_element(first, first + bursts.spectra_a_burst);
      seen.spectra.push_back(bursts.spectra[strongest - powers.begin()]);
      least = std::min(least, *strongest / noise_power(fft_length));
      sum += std::min(*strongest / noise_power(fft_length), plan_.rule.pulse_power_cap);
    }
    const auto count = static_cast<double>(seen.spectra.size());
    seen.promise = lead_.type() == v1::Detection::SPIKE ? least / plan_.spikes.threshold
                   : lead_.type() == v1::Detection::TRIPLET
                       ? least / plan_.triplet_threshold
                       : (sum - count) / (fold_height_ - count);
    return seen;
  }

  // Leaves the bursts on their best track.
  void search_length(LeadBursts& bursts) {
    const LengthPlan& length = *bursts.length;
    if (lead_.type() == v1::Detection::TRIPLET) add_neighbours(bursts);
    const double middle = std::reduce(bursts.spectra.begin(), bursts.spectra.end(), 0.0) /
                          static_cast<double>(bursts.spectra.size());
    const double middle_s = (middle + 0.5) * length.fft_length / plan_.band.sample_rate_hz;
    std::vector<LeadBursts> seen;
    for (const UnitTrack track : tracks_near(unit_, length.fft_length, bursts.track, middle_s))
      seen.push_back(seen_on(track, bursts));
    std::ranges::stable_sort(seen, std::greater(), &LeadBursts::promise);
    bursts = seen.front();
    const size_t judged = lead_.type() == v1::Detection::SPIKE
                              ? 1
                              : std::max(kSpectraJudgedAtOneLength / length.spectra, 1U);
    // A triplet's promise errs only by the mean of its series, which a long one gives closely.
    const double least_promise = lead_.type() == v1::Detection::TRIPLET
                                     ? std::max(0.98 - 4 / std::sqrt(length.spectra), kLeastPromise)
                                     : kLeastPromise;
    for (const LeadBursts& one : std::span(seen).first(std::min(judged, seen.size()))) {
      if (one.promise >= least_promise) judge(one);
    }
  }

  // The plan's place whose track is the nearest.
  [[nodiscard]] Place place_near(const LeadBursts& bursts, double time_s) const {
    const uint32_t fft_length = bursts.length->fft_length;
    Place place;
    double least_miss = INFINITY;
    for (uint32_t pair = 0; pair < plan_.pair_count(); ++pair) {
      const double miss = std::abs(plan_.chirp_rate_hz_per_s(pair) - bursts.track.drift_hz_per_s);
      if (&plan_.length_of(pair) != bursts.length || miss >= least_miss) continue;
      least_miss = miss;
      place.pair = pair;
    }
    const double start_hz =
        bursts.track.hz_at(time_s) - plan_.chirp_rate_hz_per_s(place.pair) * time_s;
    place.bin = std::llround(start_hz * fft_length / plan_.band.sample_rate_hz) & (fft_length - 1);
    return place;
  }

  void judge(const LeadBursts& bursts) {
    const LengthPlan& length = *bursts.length;
    const double spectrum_s = length.fft_length / plan_.band.sample_rate_hz;
    if (lead_.type() == v1::Detection::SPIKE) {
      const double time_s = (bursts.spectra[0] + 0.5) * spectrum_s;
      Place place = place_near(bursts, time_s);
      place.position = bursts.spectra[0];
      const double power = band_.powers(bursts.track, length.fft_length, bursts.spectra)[0] /
                           PairPowers(unit_, place.pair).spectrum_mean(place.position);
      v1::SetiRecord spike = locate_detection(plan_, v1::Detection::SPIKE, place, time_s);
      spike.set_peak_power(power);
      spike.set_mean_power(1);
      spike.set_score(power);
      if (power > plan_.spikes.threshold) offer(std::move(spike), bursts.track);
      return;
    }
    const Chunk chunk(plan_, place_near(bursts, length.spectra * spectrum_s / 2),
                      band_.powers(bursts.track, length.fft_length, all_spectra_of(length)));
    if (lead_.type() == v1::Detection::TRIPLET) {
      for (v1::SetiRecord& triplet : find_triplets(chunk, 1))
        offer(std::move(triplet), bursts.track);
    } else if (const FoldPeak peak = best_fold(chunk); peak.passes()) {
      offer(folder_.detection(chunk, peak), bursts.track);
    }
  }

  // Of the trial periods that are near the lead's, or near a power of two times that.
  FoldPeak best_fold(const Chunk& chunk) {
    std::optional<FoldPeak> best;
    const auto reach = static_cast<uint32_t>(
        kPeriodReachSteps *
        std::max(1.0 * chunk.length() / plan_.length_of(lead_.pair()).spectra, 1.0));
    for (uint32_t folds = kMinBaseFolds; folds <= kMaxBaseFolds && !chunk.silent(); ++folds) {
      const uint32_t longest = longest_steps(chunk.length(), folds);
      double steps = lead_.period_s() / chunk.spectrum_s() * (folds - 1);
      while (2 * steps <= longest + reach) steps *= 2;
      for (uint32_t i = 0; i <= 2 * reach; ++i) {
        const Period period{folds, static_cast<uint32_t>(std::lround(steps)) + reach - i};
        if (!is_trial_period(chunk.length(), period)) continue;
        const FoldPeak peak = std::ranges::max(folder_.fold(chunk, period), {}, &FoldPeak::score);
        if (!best || peak.score() > best->score()) best = peak;
      }
    }
    return best.value_or(FoldPeak{});
  }

  void offer(v1::SetiRecord record, UnitTrack track) {
    if (best_ && record.score() <= best_->score()) return;
    const double rate_hz = plan_.band.sample_rate_hz;
    const double above_hz = track.hz_at(record.time_s());
    record.set_chirp_rate_hz_per_s(track.drift_hz_per_s);
    record.set_start_frequency_hz(plan_.band.base_frequency_hz + track.start_hz);
    record.set_detection_frequency_hz(plan_.band.base_frequency_hz + above_hz -
                                      std::floor(above_hz / rate_hz) * rate_hz);
    best_ = std::move(record);
  }

  const PreparedUnit& unit_;
  const Plan& plan_;
  const v1::SetiRecord& lead_;
  PulseFolder& folder_;
  TrackBand band_;
  // What the peak of the lead's fold would have to reach.
  double fold_height_ = lead_.has_fold()
                            ? fold_threshold(plan_.pulses.threshold,
                                             lead_.fold().base_folds() << lead_.fold().level(),
                                             lead_.profile_length())
                            : 0;
  std::optional<v1::SetiRecord> best_;
};

}  // namespace

std::optional<v1::SetiRecord> follow_lead(const PreparedUnit& unit, const Plan& final_plan,
                                          const v1::SetiRecord& lead, PulseFolder& folder) {
  return LeadTrail(unit, final_plan, lead, folder).follow();
}

}  // namespace chirpgrid
