#include "gpu/seti/cuda/device_unit.h"

#include <algorithm>

#include "gpu/seti/cuda/spectra.h"
#include "gpu/seti/spectrum_means.h"

namespace chirpgrid::cuda {
namespace {

// 8 MiB of samples, and the tables of 18 lengths.
constexpr size_t kUnitBytes = size_t{16} << 20;

// From pageable memory, a copy has taken the values by the time that it returns.
template <class T>
const T* upload(std::span<const T> values, Arena& arena, cudaStream_t stream) {
  T* on_card = arena.take<T>(values.size());
  if (!values.empty()) copy_async(on_card, values.data(), values.size(), stream);
  return on_card;
}

DeviceLength load_length(const Plan& plan, const LengthPlan& length, SpectrumMeans means,
                         Arena& arena, cudaStream_t stream) {
  DeviceLength loaded;
  loaded.largest_mean = means.largest;
  loaded.largest_chunk_means = upload<float>(means.largest_by_chunk, arena, stream);
  for (float& mean : means.by_spectrum) mean = mean > 0 ? 1 / mean : 0;
  loaded.inverse_means = upload<float>(means.by_spectrum, arena, stream);
  if (length.fft_length >= kPointsPerThread) {
    loaded.trace_signs = arena.take<uint32_t>(plan.sample_count / kPointsPerThread);
    make_trace_signs(loaded.trace_signs, length.fft_length, plan.sample_count, stream);
  }
  if (length.pulses) {
    loaded.folds = FoldTable::for_chunks(length.chunks.length);
    loaded.folds.thresholds = arena.take<float>(loaded.folds.threshold_count());
    fill_fold_thresholds(loaded.folds, plan.pulses.threshold, stream);
  }
  return loaded;
}

}  // namespace

DeviceUnit::DeviceUnit() : memory_(make_device_array<std::byte>(kUnitBytes)) {}

void DeviceUnit::load(Plan plan, std::span<const std::complex<float>> samples,
                      cudaStream_t stream) {
  plan_ = std::move(plan);
  Arena arena(memory_.get(), kUnitBytes);
  samples_ = reinterpret_cast<const float2*>(upload(samples, arena, stream));
  const std::vector<float> weights(plan_.gaussians.weights.begin(), plan_.gaussians.weights.end());
  gaussian_weights_ = upload<float>(weights, arena, stream);

  std::vector<SpectrumMeans> means = find_spectrum_means(plan_, samples);
  lengths_.clear();
  for (size_t index = 0; index < means.size(); ++index) {
    lengths_.push_back(
        load_length(plan_, plan_.lengths[index], std::move(means[index]), arena, stream));
  }
}

}  // namespace chirpgrid::cuda
