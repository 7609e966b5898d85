#include <algorithm>
#include <array>

#include "workunits/dsp/vectors.h"
#include "workunits/tones/screen/planes.h"

namespace chirpgrid::tones {
namespace {

constexpr int32_t kVectorsAtOnce = 4;
constexpr int32_t kGroupsAtOnce = kVectorsAtOnce * kLanes;

template <int32_t kGroupBins>
[[gnu::always_inline]] inline void add_groups(const uint8_t* bins, int32_t group_bins,
                                              std::span<float> groups) {
  const int32_t size = kGroupBins > 0 ? kGroupBins : group_bins;
  for (int32_t group = 0; group < std::ssize(groups); ++group) {
    int32_t sum = 0;
    for (int32_t bin = 0; bin < size; ++bin) sum += bins[group * size + bin];
    groups[group] = static_cast<float>(sum - size * kPowerMean);
  }
}

// Groups beyond the row's ends are 0, which is the noise's mean.
CHIRPGRID_WIDE_VECTORS void load_groups(std::span<const uint8_t> row, int32_t group_bins,
                                        int32_t first_group, std::span<float> groups) {
  const auto whole_groups = static_cast<int32_t>(std::ssize(row) / group_bins);
  const auto count = static_cast<int32_t>(groups.size());
  const int32_t first = std::clamp(-first_group, 0, count);
  const int32_t end = std::clamp(whole_groups - first_group, first, count);
  std::fill(groups.begin(), groups.begin() + first, 0);
  std::fill(groups.begin() + end, groups.end(), 0);
  if (first < end) {
    const uint8_t* bins = &row[size_t{1} * (first_group + first) * group_bins];
    const std::span<float> inside = groups.subspan(first, end - first);
    // The compiler makes vectors only of sizes that it knows.
    switch (group_bins) {
      case 1:
        add_groups<1>(bins, 1, inside);
        break;
      case 2:
        add_groups<2>(bins, 2, inside);
        break;
      case 4:
        add_groups<4>(bins, 4, inside);
        break;
      case 8:
        add_groups<8>(bins, 8, inside);
        break;
      default:
        add_groups<0>(bins, group_bins, inside);
    }
  }
  if (end == count || first_group + end != whole_groups) return;
  const std::span<const uint8_t> rest = row.subspan(size_t{1} * whole_groups * group_bins);
  add_groups<0>(rest.data(), static_cast<int32_t>(rest.size()), groups.subspan(end, 1));
}

[[gnu::always_inline]] inline void weigh(const float* groups, std::span<const float> weights,
                                         Floats (&sums)[kVectorsAtOnce]) {
  for (const float weight : weights) {
    for (int32_t i = 0; i < kVectorsAtOnce; ++i) sums[i] += weight * as_vectors(groups)[i];
    ++groups;
  }
}

CHIRPGRID_WIDE_VECTORS void filter_row(const float* groups, int32_t count,
                                       const SmearFilter& filter, float* row) {
  Floats* out = as_vectors(row);
  for (int32_t group = 0; group < count; group += kGroupsAtOnce) {
    Floats even[kVectorsAtOnce] = {};
    weigh(groups + group, filter.weights[0], even);
    if (filter.points_a_group == 1) {
      for (const Floats& sums : even) *out++ = sums;
      continue;
    }
    Floats odd[kVectorsAtOnce] = {};
    weigh(groups + group, filter.weights[1], odd);
    for (int32_t i = 0; i < kVectorsAtOnce; ++i) {
      *out++ = __builtin_shufflevector(even[i], odd[i], 0, 8, 1, 9, 2, 10, 3, 11);
      *out++ = __builtin_shufflevector(even[i], odd[i], 4, 12, 5, 13, 6, 14, 7, 15);
    }
  }
}

}  // namespace

void make_power_plane(const Plan& plan, std::string_view samples, const Trial& trial,
                      PlanePart& plane) {
  const SmearFilter& filter = plan.filters()[trial.filter];
  const int32_t count = plane.width / filter.points_a_group + 1;
  std::vector<float> groups(count + kGroupsAtOnce + 2 * filter.reach);
  const std::span bytes(reinterpret_cast<const uint8_t*>(samples.data()), samples.size());
  for (int32_t row = 0; row < plan.rows(); ++row) {
    const int32_t first_group =
        (plane.first_point + trial.shear.origin(row)) / filter.points_a_group;
    load_groups(bytes.subspan(size_t{1} * row * plan.bins(), plan.bins()), filter.group_bins,
                first_group - filter.reach, groups);
    filter_row(groups.data(), count, filter, plane.row(row));
  }
}

}  // namespace chirpgrid::tones
