#include "workunits/seti/exact/findings.h"

#include <algorithm>
#include <tuple>

#include "workunits/input_error.h"
#include "workunits/seti/exact/detection.h"
#include "workunits/seti/plan/limits.h"

namespace chirpgrid {

namespace {

bool can_be_partial_result(const Plan& plan, const v1::Result& result) {
  const auto detections = static_cast<uint32_t>(result.detections_size());
  if (result.format_version() > kResultFormatVersion || result.trace().size() > plan.pair_count() ||
      detections > plan.most_detections()) {
    return false;
  }
  if (!plan.keeps_strongest()) return result.overflow() == (detections == plan.max_signals);
  return !result.overflow() && (detections == 0 || result.trace().size() == plan.pair_count());
}

}  // namespace

Findings::Findings(const PreparedUnit& unit, v1::Checkpoint checkpoint)
    : plan_(unit.plan), checkpoint_(std::move(checkpoint)), cells_(unit, checkpoint_) {
  v1::Result& result = *checkpoint_.mutable_partial();
  if (!can_be_partial_result(plan_, result)) {
    throw InputError("the checkpoint does not belong to this unit");
  }
  result.set_format_version(kResultFormatVersion);
  // The looser screens of a unit's first fit would make the cells depend on the order of search.
  if (plan_.keeps_strongest()) note_gaussian_fit();
  for (int i = result.detections_size() - 1; i >= 0; --i) {
    if (result.detections(i).type() == v1::Detection::GAUSSIAN) first_gaussian_ = i;
  }
}

size_t Findings::room() const {
  return plan_.max_signals - checkpoint_.partial().detections_size();
}

void Findings::report(const v1::Detection& detection) {
  if (plan_.keeps_strongest()) cells_.enter(detection);
  if (plan_.keeps_strongest() || overflowed()) return;
  v1::Result& result = *checkpoint_.mutable_partial();
  if (detection.type() == v1::Detection::GAUSSIAN && first_gaussian_ < 0) {
    first_gaussian_ = result.detections_size();
  }
  *result.add_detections() = detection;
  if (room() == 0) {
    result.set_overflow(true);
    result.clear_best();
  }
}

void Findings::settle_cells() {
  if (finished()) {
    for (const v1::Detection& detection : cells_.choose_strongest()) {
      *checkpoint_.mutable_partial()->add_detections() = detection;
      if (detection.type() == v1::Detection::TRIPLET) contend(detection);
    }
  }
  cells_.save(checkpoint_);
}

double Findings::score_to_beat(v1::Detection::Type type) const {
  for (const v1::Detection& best : checkpoint_.partial().best()) {
    if (best.type() == type) return best.score();
  }
  if (type == v1::Detection::GAUSSIAN) return kLeastBestGaussianScore;
  return type == v1::Detection::PULSE ? plan_.pulses.best_score_threshold : 0;
}

bool Findings::could_be_best(v1::Detection::Type type, double score) const {
  return !overflowed() && score >= score_to_beat(type);
}

void Findings::contend(const v1::Detection& detection) {
  if (!could_be_best(detection.type(), detection.score())) return;
  const bool tie = detection.score() == score_to_beat(detection.type());
  auto& best = *checkpoint_.mutable_partial()->mutable_best();
  const auto holder = std::find_if(best.begin(), best.end(), [&](const v1::Detection& other) {
    return other.type() == detection.type();
  });
  if (holder != best.end()) {
    if (!tie || found_before(detection, *holder)) *holder = detection;
  } else if (!tie) {
    *best.Add() = detection;
    std::sort(best.begin(), best.end(),
              [](const v1::Detection& a, const v1::Detection& b) { return a.type() < b.type(); });
  }
}

bool Findings::precedes_reported_gaussians(uint32_t pair, uint32_t bin, uint32_t position) const {
  if (first_gaussian_ < 0) return true;
  const v1::Detection& first = checkpoint_.partial().detections(first_gaussian_);
  return std::tuple(pair, bin, position) < std::tuple(first.pair(), first.bin(), first.position());
}

void Findings::complete_pairs(std::span<const uint8_t> trace) {
  v1::Result& result = *checkpoint_.mutable_partial();
  result.mutable_trace()->append(trace.begin(), trace.end());
  if (overflowed()) result.mutable_trace()->resize(result.detections().rbegin()->pair());
}

uint32_t Findings::pairs_done() const {
  return static_cast<uint32_t>(checkpoint_.partial().trace().size());
}

BestSoFar Findings::best_so_far() const {
  return {.spike = score_to_beat(v1::Detection::SPIKE),
          .autocorrelation = score_to_beat(v1::Detection::AUTOCORRELATION),
          .gaussian = score_to_beat(v1::Detection::GAUSSIAN),
          .pulse = score_to_beat(v1::Detection::PULSE),
          .gaussian_fitted = checkpoint_.gaussian_fitted(),
          .gaussian_reported = first_gaussian_ >= 0};
}

}  // namespace chirpgrid
