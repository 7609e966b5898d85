#include "workunits/tones/result_reader.h"

#include <algorithm>
#include <cmath>

#include "workunits/analysis.h"
#include "workunits/signals/merging/merge.h"
#include "workunits/tones/exact/describe.h"
#include "workunits/tones/pictures/draw.h"
#include "workunits/tones/pictures/filterbank_rows.h"

namespace chirpgrid::tones {
namespace {

// The tone that is found half of the time. Noise lifts the best of the paths round a tone a little.
double weakest_cn0_hz(const Plan& plan, const Trial& trial) {
  constexpr double kLiftSigmas = 0.3;
  const double excess = trial.threshold - trial.noise.mean - kLiftSigmas * trial.noise.deviation;
  return plan.of_voltages() ? excess / voltage_sum_a_hz(plan)
                            : plan.filters()[trial.filter].cn0_hz_for(excess);
}

// An upper limit must hold at every drift. Wide smears need most, unless few bits clip the narrow.
std::optional<double> weakest_cn0_db_hz(const Plan& plan) {
  const double cn0_hz = std::max(weakest_cn0_hz(plan, plan.trials().front()),
                                 weakest_cn0_hz(plan, plan.trials().back()));
  return std::isfinite(cn0_hz) ? std::optional(10 * std::log10(cn0_hz)) : std::nullopt;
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
    hit.leave_out_after(unit.frame.start_s + unit.frame.duration_s);
  }
  return hits;
}

std::vector<v1::Detection> ToneResultReader::candidates(const std::string& records) const {
  const auto result = parse_message<v1::ToneResult>(records);
  std::vector<v1::Detection> detections;
  for (const v1::ToneResult::Tone& tone : result.tones()) detections.push_back(tone.detection());
  return detections;
}

std::vector<Hits> ToneResultReader::merge_candidates(const SearchedUnit& unit) const {
  return merge_paths(hits_of_tones(unit));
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
  return {.max_drift_hz_per_s = plan.max_drift_hz_per_s(),
          .longest_fft_length = plan.of_voltages() ? search.bins() : 0,
          .longest_fft_s = 1 / search.bin_hz(),
          .thresholds = {{v1::Detection::SPIKE, search.threshold()}},
          .weakest_cn0_db_hz = weakest_cn0_db_hz(plan),
          .summed_s = summed_rows * search.row_length_s(),
          .sum_threshold = search.threshold()};
}

int ToneResultReader::polarisations(const v1::Unit& settings) const {
  v1::ToneSearch search;
  settings.settings().UnpackTo(&search);
  return std::max(static_cast<int>(search.voltages().polarisations()), 1);
}

bool ToneResultReader::is_full(const SearchedUnit& unit) const {
  return std::cmp_greater_equal(parse_message<v1::ToneResult>(unit.records).paths_size(),
                                kMostPaths);
}

}  // namespace chirpgrid::tones
