#include "workunits/seti/exact/judge.h"

#include <algorithm>

namespace chirpgrid {

void Judge::report(const v1::SetiRecord& detection) {
  if (scope_ == Scope::kDetectionsAndBest) findings_.report(detection);
}

void Judge::peaks(const SpectrumPeaks& spectrum) {
  const std::vector<uint32_t> bins = spectrum.candidates();
  if (bins.empty()) return;
  findings_.contend(spectrum.detection(bins.front()));
  if (scope_ == Scope::kDetectionsAndBest &&
      spectrum.power(bins.front()) > spectrum.settings().threshold)
    findings_.report_peaks(spectrum);
}

void Judge::gaussians(const GaussianSeries& series, uint32_t pair, uint32_t bin) {
  for (const GaussianFit& fit : series.fits(findings_.checkpoint().gaussian_fitted())) {
    findings_.note_gaussian_fit();
    const bool reported = is_reported(plan_.gaussians, fit);
    if (reported) report(series.detection(fit));
    const bool eligible =
        reported || (fit.chi_square <= plan_.gaussians.chi_square_threshold &&
                     findings_.precedes_reported_gaussians(pair, bin, fit.position));
    if (eligible && findings_.could_be_best(v1::Detection::GAUSSIAN, fit.score)) {
      findings_.contend(series.detection(fit));
    }
  }
}

void Judge::pulses(const Chunk& chunk, std::span<const FoldPeak> folds) {
  if (folds.empty()) return;
  const FoldPeak& best = *std::ranges::max_element(folds, {}, &FoldPeak::score);
  if (findings_.could_be_best(v1::Detection::PULSE, best.score())) {
    findings_.contend(folder_.detection(chunk, best));
  }
  const FoldPeak& chosen = plan_.rule.ranks_folds_by_score
                               ? best
                               : *std::ranges::max_element(folds, {}, &FoldPeak::excess);
  if (chosen.passes()) report(folder_.detection(chunk, chosen));
}

void Judge::whole_chunk(const Chunk& chunk, std::span<const Period> periods) {
  if (chunk.silent()) return;
  if (plan_.length_of(chunk.place.pair).triplets) findings_.report_triplets(chunk);
  std::vector<FoldPeak> folds;
  for (const Period period : periods) {
    std::ranges::copy(folder_.fold(chunk, period), std::back_inserter(folds));
  }
  pulses(chunk, folds);
}

void Judge::whole_pair(PairPowers& powers) {
  const LengthPlan& length = powers.length();
  powers.compute_all();
  for (uint32_t spectrum = 0; spectrum < length.spectra && !findings_.overflowed(); ++spectrum) {
    if (length.spikes) peaks(SpectrumPeaks(powers, v1::Detection::SPIKE, spectrum));
    if (length.autocorrelations) {
      peaks(SpectrumPeaks(powers, v1::Detection::AUTOCORRELATION, spectrum));
    }
  }
  for (uint32_t bin = 1; length.gaussians && bin < length.fft_length; ++bin) {
    if (findings_.overflowed()) return;
    gaussians(GaussianSeries(powers, bin), powers.pair(), bin);
  }
  std::vector<Period> periods;
  if (plan_.pairs[powers.pair()].pulses) periods = trial_periods(length.chunks.length);
  for (uint32_t bin = 1; bin < length.fft_length; ++bin) {
    for (uint32_t chunk = 0; chunk < length.chunks.count; ++chunk) {
      if (findings_.overflowed()) return;
      whole_chunk(Chunk(powers, bin, chunk), periods);
    }
  }
}

v1::Result search_exactly(const PreparedUnit& unit) {
  const std::unique_ptr<Findings> findings = Findings::resume(unit, {});
  PulseFolder folder;
  Judge judge(unit.plan, *findings, folder, Judge::Scope::kDetectionsAndBest);
  while (!findings->finished()) {
    PairPowers powers(unit, findings->pairs_done());
    judge.whole_pair(powers);
    const uint8_t trace = powers.trace();
    findings->complete_pairs({&trace, 1});
  }
  findings->settle();
  return findings->checkpoint().partial();
}

}  // namespace chirpgrid
