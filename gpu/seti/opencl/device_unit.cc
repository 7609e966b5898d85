#include "gpu/seti/opencl/device_unit.h"

#include <utility>

#include "gpu/seti/fold_table.h"
#include "gpu/seti/spectrum_means.h"

namespace chirpgrid::opencl {
namespace {

void load_length(const Plan& plan, const LengthPlan& length, SpectrumMeans means,
                 DeviceLength& loaded, Queue& queue) {
  loaded.largest_mean = means.largest;
  queue.write<float>(loaded.largest_chunk_means, means.largest_by_chunk);
  for (float& mean : means.by_spectrum) mean = mean > 0 ? 1 / mean : 0;
  queue.write<float>(loaded.inverse_means, means.by_spectrum);
  if (!length.pulses) return;
  const FoldTable table = make_fold_table(length.chunks.length, plan.pulses.threshold);
  queue.write<FoldTable>(loaded.fold_table, {&table, 1});
  loaded.fold_groups = table.groups_per_series();
}

}  // namespace

void DeviceUnit::load(Plan new_plan, std::span<const std::complex<float>> values, Queue& queue) {
  plan = std::move(new_plan);
  if (values.size() != plan.sample_count) throw DeviceError("the samples do not fit the unit");
  queue.write(samples, values);
  const std::vector<float> weights(plan.gaussians.weights.begin(), plan.gaussians.weights.end());
  queue.write<float>(gaussian_weights, weights);
  std::vector<SpectrumMeans> means = find_spectrum_means(plan, values);
  while (lengths.size() < means.size()) lengths.emplace_back(queue.device());
  for (size_t index = 0; index < means.size(); ++index) {
    load_length(plan, plan.lengths[index], std::move(means[index]), lengths[index], queue);
  }
}

}  // namespace chirpgrid::opencl
