#include "workunits/seti/exact/findings.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "common/assert.h"
#include "workunits/input_error.h"
#include "workunits/seti/exact/cell_table.h"
#include "workunits/seti/exact/triplets.h"
#include "workunits/seti/plan/limits.h"

namespace chirpgrid {
namespace {

void require_own_checkpoint(bool is_own) {
  if (!is_own) throw InputError("the checkpoint does not belong to this unit");
}

// The first rule takes detections as they come, and drops those past the overflow.
class FirstFindings final : public Findings {
 public:
  FirstFindings(const Plan& plan, v1::Checkpoint checkpoint)
      : Findings(plan, std::move(checkpoint)) {
    require_own_checkpoint(checkpoint_.cell_contenders().empty());
  }

  void report(const v1::SetiRecord& detection) override {
    if (overflowed()) return;
    if (detection.type() == v1::Detection::GAUSSIAN && first_gaussian_ < 0) {
      first_gaussian_ = result().detections_size();
    }
    *result().add_detections() = detection;
    if (plan_.overflows_with(result().detections_size())) {
      result().set_overflow(true);
      result().clear_best();
    }
  }

  void report_peaks(const SpectrumPeaks& spectrum) override {
    for (const uint32_t bin : spectrum.candidates()) {
      if (spectrum.power(bin) > spectrum.settings().threshold) report(spectrum.detection(bin));
    }
  }

  void report_triplets(const Chunk& chunk) override {
    if (overflowed()) return;
    const size_t room = plan_.max_signals - result().detections_size();
    for (const v1::SetiRecord& triplet : find_triplets(chunk, room)) {
      contend(triplet);
      report(triplet);
    }
  }
};

// The strongest rule enters detections in their cells, and chooses among them at the end.
class StrongestFindings final : public Findings {
 public:
  StrongestFindings(const PreparedUnit& unit, v1::Checkpoint checkpoint)
      : Findings(unit.plan, std::move(checkpoint)), cells_(unit, checkpoint_) {
    require_own_checkpoint(result().detections().empty() || finished());
  }

  void report(const v1::SetiRecord& detection) override { cells_.enter(detection); }

  void report_peaks(const SpectrumPeaks& spectrum) override {
    const auto enter = [&](uint32_t bin) {
      if (spectrum.power(bin) > spectrum.settings().threshold) report(spectrum.detection(bin));
    };
    // A spectrum's lags share a cell, so only the strongest can win it.
    if (const std::vector<uint32_t> bins = spectrum.candidates(); !bins.empty()) enter(bins[0]);
    if (spectrum.type() != v1::Detection::SPIKE) return;
    for (uint32_t bin = 1; bin < spectrum.bins(); ++bin) enter(bin);
  }

  // A chunk's triplets tie, so the first wins.
  void report_triplets(const Chunk& chunk) override {
    for (const v1::SetiRecord& triplet : find_triplets(chunk, 1)) report(triplet);
  }

  // What is left contends for best signal, or is a whole pair.
  void take_over(std::vector<Nomination>& nominations) override {
    for (Nomination& n : nominations) {
      if (n.type == Nomination::kWholePair || n.is_whole_series()) continue;
      if (std::exchange(n.may_be_reported, false)) cells_.enter(n);
    }
    std::erase_if(nominations, [](const Nomination& n) { return n.type == Nomination::kTriplet; });
  }

  void settle() override {
    if (finished()) {
      for (const v1::SetiRecord& detection : cells_.choose_strongest()) {
        *result().add_detections() = detection;
        if (detection.type() == v1::Detection::TRIPLET) contend(detection);
      }
    }
    cells_.save(checkpoint_);
  }

 private:
  CellTable cells_;
};

}  // namespace

std::unique_ptr<Findings> Findings::resume(const PreparedUnit& unit, v1::Checkpoint checkpoint) {
  if (unit.plan.rule.uses_cells) {
    return std::make_unique<StrongestFindings>(unit, std::move(checkpoint));
  }
  return std::make_unique<FirstFindings>(unit.plan, std::move(checkpoint));
}

Findings::Findings(const Plan& plan, v1::Checkpoint checkpoint)
    : plan_(plan), checkpoint_(std::move(checkpoint)) {
  const auto detections = static_cast<uint32_t>(result().detections_size());
  require_own_checkpoint(
      result().format_version() <= kResultFormatVersion && pairs_done() <= plan.pair_count() &&
      detections <= plan.most_detections() && overflowed() == plan.overflows_with(detections));
  result().set_format_version(kResultFormatVersion);
  if (!plan.rule.gaussians_depend_on_order) note_gaussian_fit();
  for (int i = result().detections_size() - 1; i >= 0; --i) {
    if (result().detections(i).type() == v1::Detection::GAUSSIAN) first_gaussian_ = i;
  }
}

double best_score(const Plan& plan, const v1::Result& result, v1::Detection::Type type) {
  for (const v1::SetiRecord& best : result.best()) {
    if (best.type() == type) return best.score();
  }
  if (type == v1::Detection::GAUSSIAN) return kLeastBestGaussianScore;
  return type == v1::Detection::PULSE ? plan.pulses.best_score_threshold : 0;
}

bool Findings::could_be_best(v1::Detection::Type type, double score) const {
  return !overflowed() && score >= best_score(plan_, checkpoint_.partial(), type);
}

void Findings::contend(const v1::SetiRecord& detection) {
  if (!could_be_best(detection.type(), detection.score())) return;
  const bool tie = detection.score() == best_score(plan_, result(), detection.type());
  auto& best = *result().mutable_best();
  const auto holder = std::find_if(best.begin(), best.end(), [&](const v1::SetiRecord& other) {
    return other.type() == detection.type();
  });
  if (holder != best.end()) {
    if (!tie || found_before(detection, *holder)) *holder = detection;
  } else if (!tie) {
    *best.Add() = detection;
    std::sort(best.begin(), best.end(),
              [](const v1::SetiRecord& a, const v1::SetiRecord& b) { return a.type() < b.type(); });
  }
}

bool Findings::precedes_reported_gaussians(uint32_t pair, uint32_t bin, uint32_t position) const {
  if (first_gaussian_ < 0) return true;
  const v1::SetiRecord& first = checkpoint_.partial().detections(first_gaussian_);
  return std::tuple(pair, bin, position) < std::tuple(first.pair(), first.bin(), first.position());
}

void Findings::complete_pairs(std::span<const uint8_t> trace) {
  CHIRPGRID_ASSERT(pairs_done() + trace.size() <= plan_.pair_count());
  result().mutable_trace()->append(trace.begin(), trace.end());
  if (overflowed()) result().mutable_trace()->resize(result().detections().rbegin()->pair());
}

uint32_t Findings::pairs_done() const {
  return static_cast<uint32_t>(checkpoint_.partial().trace().size());
}

BestSoFar Findings::best_so_far() const {
  const auto score_to_beat = [&](auto type) {
    return best_score(plan_, checkpoint_.partial(), type);
  };
  return {.spike = score_to_beat(v1::Detection::SPIKE),
          .autocorrelation = score_to_beat(v1::Detection::AUTOCORRELATION),
          .gaussian = score_to_beat(v1::Detection::GAUSSIAN),
          .pulse = score_to_beat(v1::Detection::PULSE),
          .gaussian_fitted = checkpoint_.gaussian_fitted(),
          .gaussian_reported = first_gaussian_ >= 0};
}

}  // namespace chirpgrid
