#include "workunits/seti/exact/cell_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <queue>

#include "workunits/input_error.h"
#include "workunits/seti/exact/detection.h"
#include "workunits/seti/exact/gaussians.h"
#include "workunits/seti/exact/peaks.h"
#include "workunits/seti/exact/skirts.h"
#include "workunits/seti/exact/triplets.h"

namespace chirpgrid {
namespace {

constexpr size_t kMostContendersInCell = 32;

// Its interval is wide enough for two float64 ways to the same value.
Nomination as_contender(const v1::SetiRecord& detection) {
  const double share = detection.type() == v1::Detection::GAUSSIAN ? 1e-4 : 1e-6;
  const double margin = share * std::max(std::abs(detection.score()), 1.0);
  Nomination contender = nomination_at(detection);
  contender.low = static_cast<float>(detection.score() - margin);
  contender.high = static_cast<float>(detection.score() + margin);
  return contender;
}

bool wins_over(const v1::SetiRecord& a, const v1::SetiRecord& b) {
  return a.score() != b.score() ? a.score() > b.score() : found_before(a, b);
}

// A cell's turn in the choice. Until its winner is known, `score` is an upper bound.
struct Turn {
  double score;
  uint32_t cell;
  std::optional<v1::SetiRecord> winner;

  bool operator<(const Turn& other) const {
    if (winner && other.winner) return wins_over(*other.winner, *winner);
    return score != other.score ? score < other.score : winner && !other.winner;
  }
};

}  // namespace

CellTable::CellTable(const PreparedUnit& unit, const v1::Checkpoint& checkpoint)
    : unit_(unit), inherited_pairs_(static_cast<uint32_t>(checkpoint.partial().trace().size())) {
  for (const v1::CellContender& saved : checkpoint.cell_contenders()) {
    const Nomination contender{saved.type(),     true,
                               saved.pair(),     saved.bin(),
                               saved.position(), {saved.base_folds(), saved.period_steps()},
                               saved.low(),      saved.high()};
    if (contender.type == Nomination::kWholePair || contender.is_whole_series() ||
        !is_in_plan(unit.plan, {0, std::min(inherited_pairs_, unit.plan.pair_count())},
                    contender)) {
      throw InputError("the checkpoint does not belong to this unit");
    }
    add(contender);
  }
}

void CellTable::save(v1::Checkpoint& checkpoint) const {
  checkpoint.clear_cell_contenders();
  for (const auto& [cell, contenders] : cells_) {
    for (const Nomination& contender : contenders) {
      v1::CellContender& saved = *checkpoint.add_cell_contenders();
      saved.set_type(contender.type);
      saved.set_pair(contender.pair);
      saved.set_bin(contender.bin);
      saved.set_position(contender.position);
      saved.set_base_folds(contender.period.base_folds);
      saved.set_period_steps(contender.period.steps);
      saved.set_low(contender.low);
      saved.set_high(contender.high);
    }
  }
}

void CellTable::enter(Nomination nomination) {
  if (!(nomination.low > unit_.plan.sure_score(nomination.type))) nomination.low = -INFINITY;
  add(nomination);
}

void CellTable::enter(const v1::SetiRecord& detection) { add(as_contender(detection)); }

void CellTable::add(const Nomination& contender) {
  Contenders& rivals = cells_[unit_.plan.cell_of(contender)];
  if (std::ranges::any_of(rivals, [&](const Nomination& n) { return n.low > contender.high; })) {
    return;
  }
  std::erase_if(rivals, [&](const Nomination& n) { return n.high < contender.low; });
  rivals.push_back(contender);
  if (rivals.size() > kMostContendersInCell) decide(rivals);
}

std::optional<v1::SetiRecord> CellTable::compute(const Nomination& contender) {
  PairPowers powers(unit_, contender.pair);
  const v1::Detection::Type type = contender.type;
  if (type == v1::Detection::SPIKE || type == v1::Detection::AUTOCORRELATION) {
    const bool spike = type == v1::Detection::SPIKE;
    const SpectrumPeaks peaks =
        spike ? SpectrumPeaks(powers, contender.position, std::array{contender.bin})
              : SpectrumPeaks(powers, type, contender.position);
    const std::vector<uint32_t> bins = peaks.candidates();
    if (bins.empty() || peaks.power(bins[0]) <= peaks.settings().threshold) return std::nullopt;
    return peaks.detection(bins[0]);
  }
  if (type == v1::Detection::GAUSSIAN) {
    const GaussianSeries series(powers, contender.bin);
    for (const GaussianFit& fit : series.fits(true)) {
      if (fit.position == contender.position && is_reported(unit_.plan.gaussians, fit)) {
        return series.detection(fit);
      }
    }
    return std::nullopt;
  }
  const Chunk chunk(powers, contender.bin, contender.position);
  if (chunk.silent()) return std::nullopt;
  if (type == v1::Detection::TRIPLET) {
    const std::vector<v1::SetiRecord> first = find_triplets(chunk, 1);
    return first.empty() ? std::nullopt : std::optional(first[0]);
  }
  const FoldPeak peak =
      std::ranges::max(folder_.fold(chunk, contender.period), {}, &FoldPeak::score);
  return peak.passes() ? std::optional(folder_.detection(chunk, peak)) : std::nullopt;
}

std::optional<v1::SetiRecord> CellTable::confirm(const Nomination& contender) {
  std::optional<v1::SetiRecord> detection = compute(contender);
  try {
    check_value(contender, detection ? detection->score() : -INFINITY);
  } catch (const WrongScreening& error) {
    if (contender.pair >= inherited_pairs_) throw;
    throw InputError(std::string("the checkpoint is wrong: ") + error.what());
  }
  return detection;
}

// Leaves only the winner.
std::optional<v1::SetiRecord> CellTable::decide(Contenders& contenders) {
  std::ranges::sort(contenders, std::greater<>(), &Nomination::high);
  std::optional<v1::SetiRecord> winner;
  for (const Nomination& contender : contenders) {
    if (winner && contender.high < winner->score()) break;
    std::optional<v1::SetiRecord> detection = confirm(contender);
    if (detection && (!winner || wins_over(*detection, *winner))) winner = std::move(detection);
  }
  contenders.clear();
  if (winner) contenders.push_back(as_contender(*winner));
  return winner;
}

// From the strongest down, so that all that can hide a cell is known by its turn.
std::vector<v1::SetiRecord> CellTable::choose_strongest() {
  std::priority_queue<Turn> turns;
  for (const auto& [cell, contenders] : cells_) {
    if (contenders.empty()) continue;
    turns.push({std::ranges::max(contenders, {}, &Nomination::high).high, cell, std::nullopt});
  }
  Skirts skirts(unit_.plan);
  const auto is_hidden = [&](const Nomination& n) { return skirts.hide(n, n.high); };
  std::vector<v1::SetiRecord> chosen;
  while (!turns.empty()) {
    const Turn turn = turns.top();
    turns.pop();
    Contenders& contenders = cells_.at(turn.cell);
    if (turn.winner) {
      if (skirts.hide(nomination_at(*turn.winner), turn.score)) continue;
      skirts.add(*turn.winner);
      chosen.push_back(*turn.winner);
    } else if (!std::ranges::all_of(contenders, is_hidden)) {
      if (const auto winner = decide(contenders)) turns.push({winner->score(), turn.cell, winner});
    }
  }
  cells_.clear();
  std::ranges::sort(chosen, found_before);
  return chosen;
}

}  // namespace chirpgrid
