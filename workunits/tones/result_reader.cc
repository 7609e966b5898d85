#include "workunits/tones/result_reader.h"

#include <algorithm>
#include <cmath>

#include "workunits/analysis.h"
#include "workunits/signals/merging/matching.h"
#include "workunits/tones/exact/describe.h"
#include "workunits/tones/pictures/draw.h"
#include "workunits/tones/pictures/filterbank_rows.h"

namespace chirpgrid::tones {
namespace {

// The tone that is found half of the time. Noise lifts the best of the paths round a tone a little.
double weakest_cn0_hz(const Plan& plan, const Trial& trial) {
  constexpr double kLiftSigmas = 0.3;
  return (trial.threshold - trial.noise.mean - kLiftSigmas * trial.noise.deviation) /
         sum_a_hz(plan, trial);
}

// The last row may be only partly recorded.
void leave_out_unrecorded(const UnitFrame& frame, Hit& hit) {
  const double over_s = hit.span().last_s - (frame.start_s + frame.duration_s);
  if (over_s <= 0 || over_s >= hit.span_s) return;
  hit.frequency_hz = hit.frequency_at(hit.time_s - over_s / 2);
  hit.time_s -= over_s / 2;
  hit.span_s -= over_s;
}

}  // namespace

Hits hits_of_tones(const SearchedUnit& unit) {
  const auto result = parse_message<v1::ToneResult>(unit.records);
  const Plan plan(unit.settings);
  Hits hits;
  for (const v1::ToneResult::Tone& tone : result.tones()) {
    const Trial& trial = plan.trial_of(result.paths(static_cast<int>(tone.path())).fan());
    Hit& hit = hits.emplace_back(hit_of(tone.detection(), hits.size(), unit));
    hit.summed = plan.rows() * plan.search().row_length_s() * plan.search().bin_hz();
    hit.span_s = tone.rows() * plan.search().row_length_s();
    hit.cn0_hz = tone.cn0_hz();
    hit.strength = 1 + hit.cn0_hz / hit.bin_hz();
    hit.threshold = 1 + weakest_cn0_hz(plan, trial) / hit.bin_hz();
    hit.noise_chance =
        -std::expm1(-plan.search().recording_paths() * std::exp(-hit.power - trial.relief));
    hit.frequency_error_hz = tone.frequency_error_hz();
    hit.drift_error_hz_per_s = tone.drift_error_hz_per_s();
    if (plan.polarisations() > 1) hit.polarisation = tone.polarisation();
    leave_out_unrecorded(unit.frame, hit);
  }
  return hits;
}

std::vector<v1::Detection> ToneResultReader::candidates(const std::string& records) const {
  const auto result = parse_message<v1::ToneResult>(records);
  std::vector<v1::Detection> detections;
  for (const v1::ToneResult::Tone& tone : result.tones()) detections.push_back(tone.detection());
  return detections;
}

// A track that curves or wanders gives a tone for each of its straight stretches.
std::vector<Hits> ToneResultReader::merge_candidates(const SearchedUnit& unit) const {
  Hits hits = hits_of_tones(unit);
  std::ranges::sort(hits, more_evident);
  std::vector<Hits> signals;
  for (const Hit& hit : hits) {
    const auto continues = [&](const Hits& signal) {
      return std::ranges::any_of(signal,
                                 [&](const Hit& other) {
                                   return track_cost(other, hit) &&
                                          !needs_sudden_bend(other, signal, hit, {hit});
                                 }) &&
             !run_side_by_side(signal, {hit});
    };
    const auto own = std::ranges::find_if(signals, continues);
    (own == signals.end() ? signals.emplace_back() : *own).push_back(hit);
  }
  return signals;
}

SignalPictures ToneResultReader::draw(const SignalToDraw& source) const {
  return draw_tone(*this, source);
}

std::vector<UnitRow> ToneResultReader::power_rows(const SearchedUnit& unit,
                                                  const std::string& recorded) const {
  return filterbank_rows(unit, recorded);
}

SearchDepth ToneResultReader::depth(const v1::Unit& settings) const {
  const Plan plan(settings);
  const v1::ToneSearch& search = plan.search();
  double summed_rows = 0;
  for (int32_t polarisation = 0; polarisation < plan.polarisations(); ++polarisation)
    summed_rows = std::max(summed_rows, plan.recorded_rows(polarisation));
  // An upper limit must hold at every drift, and a filterbank's last trial has the widest smear.
  return {.max_drift_hz_per_s = plan.max_drift_hz_per_s(),
          .longest_fft_length = plan.of_voltages() ? search.bins() : 0,
          .longest_fft_s = 1 / search.bin_hz(),
          .thresholds = {{v1::Detection::SPIKE, search.threshold()}},
          .weakest_cn0_db_hz = 10 * std::log10(weakest_cn0_hz(plan, plan.trials().back())),
          .summed_s = summed_rows * search.row_length_s(),
          .sum_threshold = search.threshold()};
}

int ToneResultReader::polarisations(const v1::Unit& settings) const {
  return Plan(settings).polarisations();
}

bool ToneResultReader::is_full(const SearchedUnit& unit) const {
  return std::cmp_greater_equal(parse_message<v1::ToneResult>(unit.records).paths_size(),
                                kMostPaths);
}

}  // namespace chirpgrid::tones
