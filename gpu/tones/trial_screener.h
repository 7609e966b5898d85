// The worker's side of the tone search, as far as all back ends have it in common.

#pragma once

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <vector>

#include "gpu/device_error.h"
#include "gpu/tones/wire.h"
#include "gpu/worker/serve.h"
#include "workunits/tones/plan/chirp.h"
#include "workunits/tones/plan/screening.h"

namespace chirpgrid::tones {

// Whole spectra of voltages are de-chirped at a trial's rate before they are cut into tiles. That
// moves power beyond the unit's bins, and it must not come round the other side.
struct PaddedSpectrum {
  PaddedSpectrum(const Plan& plan, const Trial& trial)
      : pad_bins(kTileGuardBins + chirp_reach_bins(trial.chirp_bins)),
        length(static_cast<int32_t>(std::bit_ceil(2U * pad_bins + plan.bins()))) {}

  int32_t pad_bins;  // Before the unit's bin 0.
  int32_t length;
};

// The points of a row that a trial's paths reach.
inline int32_t plane_width(const Trial& trial) { return trial.points + 2 * trial.shear.wander; }

inline int32_t tiles_a_row(const Trial& trial) {
  return (plane_width(trial) - 1) / kTilePoints + 1;
}

inline int32_t most_drifts(const Plan& plan, const Trial& trial) {
  return std::ranges::max(plan.fans_of(trial), {}, &Fan::drifts).drifts;
}

// What a back end implements to run in a worker.
class TrialScreener : public Screener {
 public:
  explicit TrialScreener(uint32_t usual_room) : usual_room_(usual_room) {}

  void load_unit(const v1::Unit& settings, std::span<const std::byte> samples) final {
    if (samples.size() != plan_.emplace(settings).sample_bytes()) {
      throw DeviceError("the samples do not fit the unit");
    }
    std::vector<float> weights;
    first_weights_.clear();
    for (const SmearFilter& filter : plan_->filters()) {
      first_weights_.push_back(static_cast<uint32_t>(weights.size()));
      for (const std::vector<float>& own : filter.weights)
        weights.insert(weights.end(), own.begin(), own.end());
    }
    load(samples, weights);
  }

  std::string answer(std::string_view request) final {
    const TrialRange trials = values_of<TrialRange>(request).at(0);
    Screening screening;
    if (!add_trials(trials, usual_room_, screening)) {
      // With room for every cell, one trial at a time.
      for (uint32_t index = trials.first; index < trials.end; ++index) {
        const Trial& trial = plan_->trials()[index];
        const int32_t cells = trial.fans * (most_drifts(*plan_, trial) / kCellDrifts + 1) *
                              (trial.points / kCellPoints + 1);
        add_trials({index, index + 1}, cells, screening);
      }
    }
    return bytes_of<float>(screening.trace) + bytes_of<Nomination>(screening.nominations);
  }

 protected:
  // `weights` are those of all the plan's filters.
  virtual void load(std::span<const std::byte> samples, std::span<const float> weights) = 0;
  // It gives nothing if the nominations are more than `room`.
  virtual std::optional<Screening> screen(TrialRange trials, uint32_t room) = 0;

  [[nodiscard]] const Plan& plan() const { return *plan_; }
  [[nodiscard]] uint32_t first_weight(const Trial& trial) const {
    return first_weights_[trial.filter];
  }
  [[nodiscard]] uint32_t usual_room() const { return usual_room_; }

 private:
  bool add_trials(TrialRange trials, uint32_t room, Screening& screening) {
    const std::optional<Screening> found = screen(trials, room);
    if (!found) return false;
    screening.trace.insert(screening.trace.end(), found->trace.begin(), found->trace.end());
    std::map<int32_t, std::vector<Nomination>> by_trial;
    for (const Nomination& one : found->nominations)
      by_trial[plan_->fans().at(one.fan).trial].push_back(one);
    for (auto& [trial, own] : by_trial) {
      keep_strongest(own);
      screening.nominations.insert(screening.nominations.end(), own.begin(), own.end());
    }
    return true;
  }

  uint32_t usual_room_;
  std::optional<Plan> plan_;
  std::vector<uint32_t> first_weights_;  // Of each filter.
};

}  // namespace chirpgrid::tones
