// The Gaussian search of one bin's series, in float64. While the telescope drifts across a source,
// the source's power rises and falls in the shape of the beam. The search slides that shape along
// the series, and at each position estimates its height above a baseline taken from further away.
// It reports a fit that is high, that matches the series (a low chi-square), and where a flat line
// does not (a high null chi-square).

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "workunits/seti/exact/detection.h"
#include "workunits/seti/exact/pair_powers.h"

namespace chirpgrid {

struct GaussianFit {
  uint32_t position = 0;
  double height = 0;
  double baseline = 0;
  double chi_square = 0;
  double null_chi_square = 0;
  double score = 0;
};

bool is_reported(const GaussianPlan& plan, const GaussianFit& fit);

class GaussianSeries {
 public:
  GaussianSeries(PairPowers& powers, uint32_t bin)
      : GaussianSeries(powers.plan(), powers.pair(), bin, powers.series(bin)) {}
  GaussianSeries(const Plan& plan, uint32_t pair, uint32_t bin, const std::vector<double>& series);

  // The fits that the three screens leave, by position. Until a unit's first fit, SETI@home skips
  // the second screen, and the third drops only negative heights.
  [[nodiscard]] std::vector<GaussianFit> fits(bool unit_has_a_fit) const;

  // The fit at a trial position, whatever the screens say. There is none without a baseline.
  [[nodiscard]] std::optional<GaussianFit> fit_at(uint32_t position) const;

  [[nodiscard]] v1::SetiRecord detection(const GaussianFit& fit) const;

 private:
  // Height and baseline only.
  [[nodiscard]] std::optional<GaussianFit> estimate_at(uint32_t position) const;
  [[nodiscard]] GaussianFit complete(GaussianFit fit) const;
  [[nodiscard]] uint32_t likeliest_position() const;
  [[nodiscard]] double weight(uint32_t point, uint32_t position) const;

  const Plan& plan_;
  const GaussianPlan& shape_;
  uint32_t pair_;
  uint32_t bin_;
  std::vector<double> points_;  // With a mean of 1, or all 0 if silent.
  double max_point_ = 0;
};

}  // namespace chirpgrid
