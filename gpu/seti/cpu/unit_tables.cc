#include "gpu/seti/cpu/unit_tables.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "workunits/seti/plan/folds.h"

namespace chirpgrid::cpu {
namespace {

// Neighbours share most of their deeper profile lengths, and a threshold takes microseconds.
void add_family(FoldTable& table, double pulse_threshold, const PeriodFamily& family) {
  const PeriodFamily last = table.families.empty() ? PeriodFamily{} : table.families.back();
  for (uint32_t level = 0; level < table.levels; ++level) {
    const uint32_t length = family.profile_length >> level;
    const bool known =
        last.base_folds == family.base_folds && (last.profile_length >> level) == length;
    const double threshold =
        known ? table.thresholds[table.thresholds.size() - table.levels]
              : fold_threshold(pulse_threshold, family.base_folds << level, length);
    table.thresholds.push_back(threshold);
  }
  table.families.push_back(family);
}

BeamTables make_beam_tables(const GaussianPlan& plan) {
  const size_t centre = plan.series_length;
  std::vector<float> weights(2 * centre + kRowLanes);
  for (size_t distance = 0; distance < centre; ++distance) {
    // Smaller weights change nothing, and would lead to slow subnormal numbers.
    const double weight = plan.weights[distance] < 1e-20 ? 0 : plan.weights[distance];
    weights[centre - distance] = weights[centre + distance] = static_cast<float>(weight);
  }

  std::vector<float> roots;
  for (size_t distance = 0; distance <= plan.half_width; ++distance)
    roots.push_back(std::sqrt(weights[centre + distance]));

  std::vector<float> shares;
  const size_t reach = size_t{2} * plan.half_width;
  for (size_t position = 0; position < plan.series_length; ++position) {
    const size_t points =
        std::max(position, reach) + std::max(plan.series_length - 1 - position, reach) - 2 * reach;
    shares.push_back(points == 0 ? 0 : 1 / static_cast<float>(points));
  }
  return {weights, roots, shares};
}

}  // namespace

FoldTable make_fold_table(double pulse_threshold, uint32_t chunk_length) {
  FoldTable table;
  table.levels = fold_levels(chunk_length);
  for (uint32_t folds = kMinBaseFolds; folds <= kMaxBaseFolds; ++folds) {
    const uint32_t longest = longest_steps(chunk_length, folds);
    uint32_t steps = std::max(shortest_steps(chunk_length, folds), folds - 1);
    while (steps <= longest) {
      const uint32_t length = Period{folds, steps}.profile_length();
      const uint32_t last_steps = std::min((length + 1) * (folds - 1) - 1, longest);
      add_family(table, pulse_threshold, {folds, length, steps, last_steps});
      steps = last_steps + 1;
    }
  }
  return table;
}

UnitTables::UnitTables(const Plan& plan, SampleView samples)
    : plan_(&plan), samples_(samples), lengths_(plan.lengths.size()) {
  std::vector<std::complex<float>> rounded(samples.size);
  samples.read(0, std::span(rounded));
  std::vector<SpectrumMeans> means = find_spectrum_means(plan, rounded);
  for (size_t index = 0; index < means.size(); ++index)
    lengths_[index].tables.means = std::move(means[index]);
}

const LengthTables& UnitTables::length(uint32_t length_index) const {
  Lazy& lazy = lengths_[length_index];
  std::call_once(lazy.made, [&] {
    const LengthPlan& length = plan_->lengths[length_index];
    lazy.tables.screen.emplace(samples_, length.fft_length);
    if (length.gaussians) lazy.tables.beam = make_beam_tables(plan_->gaussians);
    if (length.pulses) {
      lazy.tables.folds = make_fold_table(plan_->pulses.threshold, length.chunks.length);
    }
  });
  return lazy.tables;
}

}  // namespace chirpgrid::cpu
