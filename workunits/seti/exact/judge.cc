#include "workunits/seti/exact/judge.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "common/assert.h"

namespace chirpgrid {
namespace {

bool judged_before(const Nomination& a, const Nomination& b) {
  return std::tuple(piece_key(a), a.period.base_folds, b.period.steps) <
         std::tuple(piece_key(b), b.period.base_folds, a.period.steps);
}

// Takes the leading nominations that have one key off `rest`.
template <class KeyOf>
std::span<Nomination> take_run(std::span<Nomination>& rest, KeyOf key_of) {
  const auto key = key_of(rest.front());
  const auto end = std::ranges::find_if(rest, [&](const auto& n) { return key_of(n) != key; });
  const std::span<Nomination> run(rest.begin(), end);
  rest = rest.subspan(run.size());
  return run;
}

SpectrumPeaks nominated_peaks(PairPowers& powers, std::span<const Nomination> piece) {
  constexpr size_t kBinsPerTransform = 6;  // The two cost about the same.
  const Nomination& first = piece.front();
  if (first.type != Nomination::kSpike || piece.size() > kBinsPerTransform) {
    return {powers, first.type, first.position};
  }
  std::vector<uint32_t> bins(piece.size());
  std::ranges::transform(piece, bins.begin(), &Nomination::bin);
  return {powers, first.position, bins};
}

double& score_of(BestSoFar& best, Nomination::Type type) {
  if (type == Nomination::kSpike) return best.spike;
  if (type == Nomination::kAutocorrelation) return best.autocorrelation;
  return type == Nomination::kGaussian ? best.gaussian : best.pulse;
}

std::vector<FoldPeak> fold_nominated(PulseFolder& folder, const Chunk& chunk,
                                     std::span<const Nomination> nominations) {
  std::vector<FoldPeak> folds;
  for (const Nomination& n : nominations) {
    const std::vector<FoldPeak> levels = folder.fold(chunk, n.period);
    check_value(n, std::ranges::max(levels, {}, &FoldPeak::score).score());
    folds.insert(folds.end(), levels.begin(), levels.end());
  }
  return folds;
}

}  // namespace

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

void Confirmer::confirm_piece(PairPowers& powers, std::span<const Nomination> piece,
                              Judge::Scope scope) {
  Judge judge(unit_.plan, *findings_, folder_, scope);
  const Nomination& first = piece.front();
  const v1::Detection::Type type = first.type;
  if (type == v1::Detection::SPIKE || type == v1::Detection::AUTOCORRELATION) {
    const SpectrumPeaks spectrum = nominated_peaks(powers, piece);
    for (const Nomination& n : piece) check_value(n, spectrum.power(n.bin));
    judge.peaks(spectrum);
  } else if (type == v1::Detection::GAUSSIAN) {
    if (findings_->checkpoint().gaussian_fitted() &&
        std::ranges::all_of(piece, &Nomination::is_whole_series))
      return;
    const GaussianSeries series(powers, first.bin);
    for (const Nomination& n : piece) {
      if (n.is_whole_series()) continue;
      if (const auto fit = series.fit_at(n.position)) check_value(n, fit->score);
    }
    judge.gaussians(series, first.pair, first.bin);
  } else if (const Chunk chunk(powers, first.bin, first.position); chunk.silent()) {
    return;
  } else if (type == v1::Detection::TRIPLET) {
    check_value(first, chunk.largest / chunk.mean);
    CHIRPGRID_ASSERT(scope == Judge::Scope::kDetectionsAndBest);
    findings_->report_triplets(chunk);
  } else {
    judge.pulses(chunk, fold_nominated(folder_, chunk, piece));
  }
}

void Confirmer::confirm_pair(std::span<Nomination> nominations) {
  PairPowers powers(unit_, nominations.front().pair);
  if (findings_->checkpoint().gaussian_fitted()) {
    const auto is_needless = [](const Nomination& n) { return n.is_whole_series(); };
    nominations = {nominations.begin(),
                   std::remove_if(nominations.begin(), nominations.end(), is_needless)};
  }
  std::ranges::sort(nominations, judged_before);
  if (!nominations.empty() && nominations.front().type == Nomination::kWholePair) {
    Judge(unit_.plan, *findings_, folder_, Judge::Scope::kDetectionsAndBest).whole_pair(powers);
    return;
  }
  while (!nominations.empty() && !findings_->overflowed()) {
    confirm_piece(powers, take_run(nominations, piece_key), Judge::Scope::kDetectionsAndBest);
  }
}

BestSoFar Confirmer::best_so_far() const {
  BestSoFar best = findings_->best_so_far();
  for (const Nomination& n : contenders_) {
    if (n.type == Nomination::kGaussian) continue;  // It may turn out not to be eligible.
    score_of(best, n.type) = std::max<double>(score_of(best, n.type), n.low);
  }
  return best;
}

void Confirmer::drop_beaten_contenders() {
  BestSoFar best = best_so_far();
  std::erase_if(contenders_, [&](const Nomination& n) {
    return n.high < score_of(best, n.type) ||
           (n.type == Nomination::kGaussian &&
            !findings_->precedes_reported_gaussians(n.pair, n.bin, n.position));
  });
}

// The most promising go first, so that nearly all the others are beaten without being computed.
void Confirmer::confirm_contenders(Nomination::Type type) {
  const auto others = std::partition(contenders_.begin(), contenders_.end(),
                                     [&](const Nomination& n) { return n.type == type; });
  std::vector<Nomination> heap(contenders_.begin(), others);
  contenders_.erase(contenders_.begin(), others);
  std::ranges::make_heap(heap, {}, &Nomination::high);
  std::optional<PairPowers> powers;
  while (!heap.empty() && findings_->could_be_best(type, heap.front().high)) {
    if (!powers || powers->pair() != heap.front().pair) powers.emplace(unit_, heap.front().pair);
    confirm_piece(*powers, std::span(heap).first(1), Judge::Scope::kBestOnly);
    std::ranges::pop_heap(heap, {}, &Nomination::high);
    heap.pop_back();
  }
}

void Confirmer::confirm_all_contenders() {
  while (!contenders_.empty()) confirm_contenders(contenders_.front().type);
}

void Confirmer::settle() {
  confirm_all_contenders();
  findings_->settle();
}

void Confirmer::confirm(PairRange range, Screening screening) {
  CHIRPGRID_ASSERT(range.first == findings_->pairs_done());
  std::vector<Nomination>& nominations = screening.nominations;
  if (screening.trace.size() != range.size() ||
      !std::ranges::all_of(nominations,
                           [&](const Nomination& n) { return is_in_plan(unit_.plan, range, n); })) {
    throw WrongScreening("the device's answer does not fit the pairs that it was given");
  }
  findings_->take_over(nominations);
  const auto contenders =
      std::partition(nominations.begin(), nominations.end(), [](const Nomination& n) {
        return n.may_be_reported || n.type == Nomination::kTriplet || n.is_whole_series() ||
               n.type == Nomination::kWholePair;
      });
  std::span<Nomination> in_order(nominations.begin(), contenders);
  std::ranges::sort(in_order, {}, &Nomination::pair);
  while (!in_order.empty() && !findings_->overflowed()) {
    confirm_pair(take_run(in_order, [](const Nomination& n) { return n.pair; }));
  }

  contenders_.insert(contenders_.end(), contenders, nominations.end());
  drop_beaten_contenders();
  // Many contenders mean a low best Gaussian, which lets the screens rule out less.
  constexpr size_t kMostContenders = 300;
  if (contenders_.size() > kMostContenders) confirm_contenders(Nomination::kGaussian);
  if (contenders_.size() > kMostContenders) confirm_all_contenders();
  findings_->complete_pairs(screening.trace);
}

}  // namespace chirpgrid
