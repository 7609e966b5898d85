#include "workunits/seti/exact/confirm.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "common/assert.h"

namespace chirpgrid {
namespace {

using Kind = Nomination::Kind;

// Names the spectrum, series or chunk that is judged as one, so that they sort into plan order.
std::tuple<uint32_t, int, uint32_t, uint32_t, Kind> piece_key(const Nomination& n) {
  switch (n.kind) {
    case Kind::kWholePair:
      return {n.pair, 0, 0, 0, n.kind};
    case Kind::kSpike:
    case Kind::kAutocorrelation:
      return {n.pair, 1, 0, n.position, n.kind};
    case Kind::kGaussian:
    case Kind::kFirstGaussian:
      return {n.pair, 2, n.bin, 0, Kind::kGaussian};
    default:
      return {n.pair, 3, n.bin, n.position, n.kind};
  }
}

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
  if (first.kind != Kind::kSpike || piece.size() > kBinsPerTransform) {
    return {powers, type_of(first.kind), first.position};
  }
  std::vector<uint32_t> bins(piece.size());
  std::ranges::transform(piece, bins.begin(), &Nomination::bin);
  return {powers, first.position, bins};
}

double& score_of(BestSoFar& best, Kind kind) {
  if (kind == Kind::kSpike) return best.spike;
  if (kind == Kind::kAutocorrelation) return best.autocorrelation;
  return kind == Kind::kGaussian ? best.gaussian : best.pulse;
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

void Confirmer::confirm_piece(PairPowers& powers, std::span<const Nomination> piece,
                              Judge::Scope scope) {
  Judge judge(unit_.plan, *findings_, folder_, scope);
  const Nomination& first = piece.front();
  const v1::Detection::Type type = type_of(first.kind);
  if (type == v1::Detection::SPIKE || type == v1::Detection::AUTOCORRELATION) {
    const SpectrumPeaks spectrum = nominated_peaks(powers, piece);
    for (const Nomination& n : piece) check_value(n, spectrum.power(n.bin));
    judge.peaks(spectrum);
  } else if (type == v1::Detection::GAUSSIAN) {
    const auto has_value = [](const Nomination& n) { return n.kind == Kind::kGaussian; };
    if (findings_->checkpoint().gaussian_fitted() && std::ranges::none_of(piece, has_value)) return;
    const GaussianSeries series(powers, first.bin);
    for (const Nomination& n : piece) {
      if (!has_value(n)) continue;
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
    const auto is_needless = [](const Nomination& n) { return n.kind == Kind::kFirstGaussian; };
    nominations = {nominations.begin(),
                   std::remove_if(nominations.begin(), nominations.end(), is_needless)};
  }
  std::ranges::sort(nominations, judged_before);
  if (!nominations.empty() && nominations.front().kind == Kind::kWholePair) {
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
    if (n.kind == Kind::kGaussian) continue;  // It may turn out not to be eligible.
    score_of(best, n.kind) = std::max<double>(score_of(best, n.kind), n.low);
  }
  return best;
}

void Confirmer::drop_beaten_contenders() {
  BestSoFar best = best_so_far();
  std::erase_if(contenders_, [&](const Nomination& n) {
    return n.high < score_of(best, n.kind) ||
           (n.kind == Kind::kGaussian &&
            !findings_->precedes_reported_gaussians(n.pair, n.bin, n.position));
  });
}

// The most promising go first, so that nearly all the others are beaten without being computed.
void Confirmer::confirm_contenders(Kind kind) {
  const auto others = std::partition(contenders_.begin(), contenders_.end(),
                                     [&](const Nomination& n) { return n.kind == kind; });
  std::vector<Nomination> heap(contenders_.begin(), others);
  contenders_.erase(contenders_.begin(), others);
  std::ranges::make_heap(heap, {}, &Nomination::high);
  std::optional<PairPowers> powers;
  while (!heap.empty() && findings_->could_be_best(type_of(kind), heap.front().high)) {
    if (!powers || powers->pair() != heap.front().pair) powers.emplace(unit_, heap.front().pair);
    confirm_piece(*powers, std::span(heap).first(1), Judge::Scope::kBestOnly);
    std::ranges::pop_heap(heap, {}, &Nomination::high);
    heap.pop_back();
  }
}

void Confirmer::confirm_all_contenders() {
  while (!contenders_.empty()) confirm_contenders(contenders_.front().kind);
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
        return n.may_be_reported || n.kind == Kind::kTriplet || n.kind == Kind::kFirstGaussian ||
               n.kind == Kind::kWholePair;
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
  if (contenders_.size() > kMostContenders) confirm_contenders(Kind::kGaussian);
  if (contenders_.size() > kMostContenders) confirm_all_contenders();
  findings_->complete_pairs(screening.trace);
}

}  // namespace chirpgrid
