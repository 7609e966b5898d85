#include "gpu/seti/cuda/batch_runner.h"

#include <algorithm>
#include <cmath>

#include "gpu/seti/cuda/bands.h"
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
  if (length.fft_length > kLongestTinyLength) {
    loaded.trace_signs = arena.take<uint32_t>(plan.sample_count / kPointsPerThread);
    make_trace_signs(loaded.trace_signs,
                     fits_bands(length.fft_length) ? kBandLength : length.fft_length,
                     plan.sample_count, stream);
  }
  if (length.pulses) loaded.folds = make_fold_table(length.chunks.length, plan.pulses.threshold);
  return loaded;
}

// Enough for every group of one pair to hit, at the usual overlap of chunks.
constexpr uint32_t kMostFoldHits = 1U << 21;
constexpr uint32_t kMostBatchPairs = 256;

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

BatchStream::BatchStream(size_t workspace_bytes)
    : workspace_bytes_(workspace_bytes),
      workspace_(make_device_array<std::byte>(workspace_bytes)) {}

void BatchStream::follow(const BatchStream& other) const {
  record(other.mark_, other.stream());
  check(cudaStreamWaitEvent(stream(), other.mark_.get()), "order its streams");
}

void BatchStream::finish() const {
  record(mark_, stream());
  check(cudaEventSynchronize(mark_.get()), "run the search's kernels");
}

void BatchStream::replay(int key, const PairJob* jobs,
                         const std::function<void(const PairJob*)>& queue) {
  GraphExec& executable = graphs_[key];
  if (!executable) {
    check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeRelaxed), "record a graph");
    queue(replayed_jobs_.get());
    cudaGraph_t recorded = nullptr;
    check(cudaStreamEndCapture(stream(), &recorded), "record a graph");
    const Graph graph(recorded);
    cudaGraphExec_t made = nullptr;
    check(cudaGraphInstantiate(&made, graph.get(), 0), "prepare a graph");
    executable.reset(made);
  }
  copy_async(replayed_jobs_.get(), jobs, kReplayedPairs, stream());
  check(cudaGraphLaunch(executable.get(), stream()), "launch a graph");
}

BatchRunner::BatchRunner(const RangeSettings& range, Pair like)
    : range_(range),
      plan_(range.unit.plan()),
      length_(plan_.lengths[like.length_index]),
      tables_(range.unit.length(like.length_index)),
      pulses_(like.pulses),
      path_(choose_path()) {
  if (pulses_) tiles_ = choose_fold_tiles(length_.chunks.length, length_.fft_length, range.limits);
}

BatchRunner::Path BatchRunner::choose_path() const {
  const uint32_t fft_length = length_.fft_length;
  if (range_.plain || (length_.autocorrelations && fft_length != kFusedAutocorrelationLength)) {
    return Path::kCufft;
  }
  if (fft_length <= kLongestTinyLength) return Path::kTiny;
  if (fft_length <= kLongestOnePassLength) return Path::kOnePass;
  return fits_bands(fft_length) ? Path::kBands : Path::kCufft;
}

bool BatchRunner::needs_powers() const {
  return length_.gaussians || length_.triplets || pulses_ ||
         (length_.autocorrelations && path_ == Path::kCufft);
}

// The powers last for the whole batch. After them, the transforms and the chunks take turns.
size_t BatchRunner::pair_bytes() const {
  const size_t samples = plan_.sample_count;
  size_t transform_bytes = path_ == Path::kCufft ? samples * sizeof(float2) : 0;
  if (path_ == Path::kBands && length_.autocorrelations) {
    transform_bytes = samples * sizeof(uint16_t) + length_.spectra * kLagScratchBytes;
  }
  const size_t series_bytes = 2 * sizeof(float) + sizeof(uint32_t) + tiles_.rows * sizeof(uint16_t);
  return (needs_powers() ? samples * sizeof(float) : 0) +
         std::max(transform_bytes, series_per_pair() * series_bytes);
}

uint32_t BatchRunner::most_pairs(size_t workspace_bytes) const {
  size_t fixed_bytes = 8 * Arena::kAlignment + (pulses_ ? kMostFoldHits * sizeof(FoldGroup) : 0);
  if (path_ == Path::kBands) {
    fixed_bytes += band_sample_count(length_.fft_length, length_.spectra) * sizeof(float4);
  } else if (path_ == Path::kCufft) {
    fixed_bytes += range_.cufft.work_bytes(length_.fft_length, plan_.sample_count);
  }
  const size_t by_memory = (workspace_bytes - std::min(fixed_bytes, workspace_bytes)) /
                           std::max<size_t>(pair_bytes(), 1);
  const double by_time = range_.launch_operations / length_.operations;
  return static_cast<uint32_t>(
      std::clamp<double>(std::min(static_cast<double>(by_memory), by_time), 1, kMostBatchPairs));
}

void BatchRunner::mark(std::string_view stage, cudaStream_t stream) const {
  if (range_.clock != nullptr) range_.clock->mark(stage, stream);
}

void BatchRunner::queue_bands(const SpectraJob& job, const Bands& bands, Arena arena,
                              cudaStream_t stream) const {
  const size_t spectra = size_t{job.batch.job_count} * length_.spectra;
  uint16_t* packed =
      length_.autocorrelations ? arena.take<uint16_t>(spectra * length_.fft_length) : nullptr;
  run_bands(job, bands, packed, stream);
  mark("long spectra", stream);
  if (packed == nullptr) return;
  screen_packed_autocorrelations(job, packed, arena.take<std::byte>(spectra * kLagScratchBytes),
                                 stream);
  mark("autocorrelations", stream);
}

void BatchRunner::queue_cufft(const SpectraJob& job, Arena arena, cudaStream_t stream) const {
  auto* points = arena.take<float2>(size_t{job.batch.job_count} * plan_.sample_count);
  auto* work =
      arena.take<std::byte>(range_.cufft.work_bytes(length_.fft_length, plan_.sample_count));
  const auto transform = [&] {
    range_.cufft.transform_in_place(points, length_.fft_length, plan_.sample_count,
                                    job.batch.job_count, work, stream);
  };
  dechirp_for_cufft(job, points, stream);
  transform();
  screen_cufft_spectra(job, points, stream);
  mark("spectra by cuFFT", stream);
  if (!length_.autocorrelations) return;
  reorder_powers_for_cufft(job, points, stream);
  transform();
  screen_cufft_autocorrelation(job, points, stream);
  mark("autocorrelations", stream);
}

void BatchRunner::queue_chunks(const SpectraJob& spectra, Arena arena, cudaStream_t stream) const {
  const uint32_t series = spectra.batch.job_count * series_per_pair();
  auto* counts = arena.take<uint32_t>(2);
  zero_async(counts, 2, stream);
  ChunkJob job{spectra.batch,
               spectra.powers,
               length_.chunks,
               tables_.largest_chunk_means,
               arena.take<float>(series),
               TripletScreen(plan_),
               static_cast<float>(plan_.rule.pulse_power_cap),
               plan_.rule.levels_profiles,
               plan_.rule.ranks_folds_by_score,
               {arena.take<uint32_t>(series), counts, series},
               tiles_};
  if (!length_.triplets) job.triplets.threshold = INFINITY;
  if (pulses_) job.tiles.values = arena.take<uint16_t>(size_t{series} * tiles_.rows);
  summarise_chunks(job, stream);
  if (length_.triplets) screen_triplets(job, range_.limits, stream);
  mark("chunk means and triplets", stream);
  if (!pulses_) return;

  const auto most_hits = static_cast<uint32_t>(
      std::min<uint64_t>(uint64_t{series} * tables_.folds.groups_per_series(), kMostFoldHits));
  const PulseJob pulses{job,
                        tables_.folds,
                        {arena.take<FoldGroup>(most_hits), counts + 1, most_hits},
                        arena.take<float>(series)};
  zero_async(pulses.best_excesses, series, stream);
  fold_coarsely(pulses, range_.launch_operations, stream);
  mark("pulses, coarse folds", stream);
  refold_hits(pulses, range_.launch_operations, range_.limits, stream);
  mark("pulses, fine folds", stream);
}

SpectraJob BatchRunner::describe_spectra(const Batch& batch, float* powers) const {
  return {batch,
          range_.unit.samples(),
          tables_.inverse_means,
          tables_.trace_signs,
          length_.spikes,
          static_cast<float>(plan_.spikes.threshold),
          static_cast<float>(plan_.autocorrelations.threshold),
          powers};
}

void BatchRunner::queue(Batch pairs, uint64_t first_chirp, uint32_t batch_pairs,
                        const BatchStream& batches) const {
  Arena arena = batches.workspace();
  Bands bands{};
  if (path_ == Path::kBands) {
    bands = {arena.take<float4>(band_sample_count(length_.fft_length, length_.spectra)),
             band_chirp(first_chirp, length_.fft_length)};
    pairs.margin_length = static_cast<uint32_t>(kBandMarginGrowth * length_.fft_length);
    // The batches have the scratch memory after it.
    split_into_bands(describe_spectra(pairs, nullptr), bands,
                     Arena(arena).take<float2>(kSplitScratchPerSample * plan_.sample_count),
                     batches.stream());
    mark("splitting into bands", batches.stream());
    if (batch_pairs > kBandJobsABlock) batch_pairs -= batch_pairs % kBandJobsABlock;
  }
  for (uint32_t left = pairs.job_count; left > 0; left -= pairs.job_count) {
    pairs.job_count = std::min(left, batch_pairs);
    queue_batch(pairs, bands, arena, batches.stream());
    pairs.jobs += pairs.job_count;
  }
}

void BatchRunner::queue_batch(const Batch& batch, const Bands& bands, Arena arena,
                              cudaStream_t stream) const {
  const SpectraJob job = describe_spectra(
      batch,
      needs_powers() ? arena.take<float>(size_t{batch.job_count} * plan_.sample_count) : nullptr);
  if (path_ == Path::kBands) {
    queue_bands(job, bands, arena, stream);
  } else if (path_ == Path::kCufft) {
    queue_cufft(job, arena, stream);
  } else {
    (path_ == Path::kTiny ? run_tiny_spectra : run_one_pass)(job, stream);
    mark("short spectra", stream);
  }

  if (length_.gaussians) {
    GaussianJob gaussians = range_.gaussians;
    gaussians.batch = batch;
    gaussians.powers = job.powers;
    gaussians.spectrum_mean = tables_.largest_mean;
    gaussians.weights = range_.unit.gaussian_weights();
    screen_gaussians(gaussians, stream);
    mark("Gaussians", stream);
  }
  if (length_.triplets || pulses_) queue_chunks(job, arena, stream);
}

}  // namespace chirpgrid::cuda
