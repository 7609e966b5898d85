#include "gpu/seti/opencl/batch_runner.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace chirpgrid::opencl {
namespace {

// Enough for every group of one pair to hit, at the usual overlap of chunks.
constexpr size_t kMostFoldHits = 1U << 21;
// Kernels count a batch's samples in 32 bits.
constexpr size_t kMostBatchSamples = 1U << 28;

uint32_t bits_of(size_t power_of_two) { return std::countr_zero(power_of_two); }

std::string fold_defines(uint32_t word_bins, bool in_local) {
  return "-DWORD_BINS=" + std::to_string(word_bins) + " -DTILES_IN_LOCAL=" + (in_local ? "1" : "0");
}

}  // namespace

Kernel BatchRunner::kernel(const char* file, const char* name, const char* stage,
                           const std::string& defines) const {
  return {device_, {std::string("gpu/seti/opencl/") + file, defines}, name, stage};
}

BatchRunner::BatchRunner(Queue& queue, const DeviceUnit& unit, RangeOutput& output,
                         size_t workspace_bytes)
    : queue_(queue),
      unit_(unit),
      output_(output),
      workspace_bytes_(workspace_bytes),
      dechirp_columns_(kernel("spectra.cl", "dechirp_columns", "long spectra, first pass")),
      long_spectra_(kernel("spectra.cl", "screen_spectra", "long spectra, second pass")),
      short_spectra_(kernel("spectra.cl", "screen_spectra", "short spectra")),
      shortest_spectra_(kernel("spectra.cl", "screen_shortest_spectra", "short spectra")),
      lag_columns_(kernel("lags.cl", "transform_lag_columns", "autocorrelations, first pass",
                          "-DLONG_COLUMNS=0")),
      long_lag_columns_(kernel("lags.cl", "transform_lag_columns", "autocorrelations, first pass",
                               "-DLONG_COLUMNS=1")),
      lags_(kernel("lags.cl", "screen_lags", "autocorrelations, second pass", "-DLONG_COLUMNS=0")),
      gaussians_(kernel("gaussians.cl", "screen_gaussians", "Gaussians")),
      summaries_(kernel("chunks.cl", "summarise_chunks", "chunk means")),
      triplets_(kernel("chunks.cl", "screen_triplets", "triplets")),
      local_folds_(kernel("coarse_folds.cl", "fold_coarsely", "pulses, coarse folds",
                          fold_defines(word_bins_, true))),
      tiles_(kernel("coarse_folds.cl", "make_tiles", "pulses, long coarse folds",
                    fold_defines(word_bins_, false))),
      global_folds_(kernel("coarse_folds.cl", "fold_coarsely", "pulses, long coarse folds",
                           fold_defines(word_bins_, false))),
      fine_folds_(kernel("fine_folds.cl", "fold_finely", "pulses, fine folds")) {}

// The kernel needs a little besides its tile.
bool BatchRunner::fits_local_memory(TileShape shape) const {
  return (word_bytes() * shape.pitch << shape.word_bits) + 1024 <= device_.local_bytes();
}

// Neighbouring work-items take the words of one row, and then the next group. Wide tiles suffer few
// bank conflicts, and small ones let several work-groups share a compute unit.
TileShape BatchRunner::choose_tiles(const LengthPlan& length) const {
  constexpr uint32_t kBanks = 32;
  constexpr size_t kPreferredBytes = 36 << 10;
  const uint32_t rows = length.chunks.length + kSpareRows;
  TileShape shape{};
  for (uint32_t words = std::min(kBanks, length.fft_length / word_bins_); words > 0; words /= 2) {
    shape = {bits_of(words), rows + (kBanks / words - rows) % kBanks, 1};
    if (word_bytes() * shape.pitch * words <= kPreferredBytes && fits_local_memory(shape)) break;
  }
  return shape;
}

// For kernels that go through a list whose length only the device knows.
size_t BatchRunner::few_groups(size_t most) const {
  return std::min(most, 8 * device_.compute_units());
}

// Buffers only grow, so each has a fixed share of the workspace: a third for the powers, and the
// rest for the scratch. The lists by series are small beside those, unless chunks are very short.
uint32_t BatchRunner::most_pairs(Pair like) const {
  const LengthPlan& length = unit_.plan.lengths[like.length_index];
  const size_t series = size_t{length.chunks.count} * length.fft_length;
  const size_t tile_rows = like.pulses ? length.chunks.length + kSpareRows : 0;
  const size_t values =
      std::max({size_t{unit_.plan.sample_count}, 4 * series, series * tile_rows / 4});
  const size_t by_memory =
      std::min(workspace_bytes_ / 3 / sizeof(float), kMostBatchSamples) / values;
  const double by_time = queue_.launch_operations() / length.operations;
  return static_cast<uint32_t>(std::max(std::min(static_cast<double>(by_memory), by_time), 1.0));
}

void BatchRunner::run(Pair like, uint32_t first_job, uint32_t jobs) {
  const LengthPlan& length = unit_.plan.lengths[like.length_index];
  const Work work{length, unit_.lengths[like.length_index], output_.batch(length, first_job, jobs),
                  like.pulses};
  screen_spectra(work);
  if (length.autocorrelations) screen_lags(work);
  if (length.gaussians) screen_gaussians(work);
  if (length.triplets || like.pulses) screen_chunks(work);
  if (like.pulses) screen_pulses(work);
  queue_.flush();
}

void BatchRunner::screen_spectra(const Work& work) {
  const uint32_t bits = work.batch.length_bits;
  const Grid grid{work.samples() / kBlockPoints};
  const bool is_long = column_passes(bits) > 0;
  queue_.reserve<float>(powers_, work.needs_powers() ? work.samples() : 1);
  if (is_long) {
    queue_.reserve<cl_float2>(scratch_, work.samples());
    output_.launch(dechirp_columns_, grid, work.batch, unit_.samples, scratch_);
    if (column_passes(bits) > 1) long_fft_.transform_columns(scratch_, bits, 1, work.samples());
  }
  const PeakJob spikes = work.length.spikes
                             ? PeakJob{static_cast<float>(unit_.plan.spikes.threshold),
                                       output_.first_state().best_spike}
                             : PeakJob{INFINITY, INFINITY};
  Kernel& in_one_pass = work.length.fft_length < kItemPoints ? shortest_spectra_ : short_spectra_;
  output_.launch(is_long ? long_spectra_ : in_one_pass, grid, work.batch,
                 is_long ? scratch_ : unit_.samples, work.tables.inverse_means, powers_,
                 cl_uint{work.needs_powers()}, spikes, output_.trace_sums(), output_.trace_unit());
}

void BatchRunner::screen_lags(const Work& work) {
  queue_.reserve<cl_float2>(scratch_, work.samples() / 2);
  if (work.batch.length_bits >= kLeastLagBits) {
    const bool is_long = work.length.fft_length / 2 > kLagColumns * kBlockPoints;
    output_.launch(is_long ? long_lag_columns_ : lag_columns_,
                   {divide_up(work.samples() / 2, kBlockPoints)}, work.batch, powers_,
                   work.tables.inverse_means, scratch_);
  }
  const PeakJob lags{static_cast<float>(unit_.plan.autocorrelations.threshold),
                     output_.first_state().best_autocorrelation};
  const double direct_operations =
      20.0 * work.length.fft_length * static_cast<double>(work.samples());
  output_.launch(lags_,
                 {work.samples() / work.length.fft_length,
                  work.batch.length_bits < kLeastLagBits ? direct_operations : 0},
                 work.batch, powers_, work.tables.inverse_means, scratch_, lags);
}

void BatchRunner::screen_gaussians(const Work& work) {
  const GaussianGates& gates = output_.gaussian_gates();
  if (work.tables.largest_mean == 0 || gates.first_position == gates.end_position) return;
  // Long runs get narrow tiles, or a few groups would have to add up the whole pair.
  const uint32_t run = work.length.spectra / gates.points;
  const uint32_t places = std::min({std::clamp(1024 / run, 8U, kGroupItems), work.length.fft_length,
                                    kGaussianTileValues / gates.points});
  output_.launch(gaussians_, {size_t{work.batch.jobs} * work.length.fft_length / places},
                 work.batch, powers_, unit_.gaussian_weights, gates, work.tables.largest_mean,
                 bits_of(places));
}

void BatchRunner::launch_on_chunks(Kernel& kernel, Grid grid, const Work& work,
                                   const auto&... arguments) {
  const Chunks& chunks = work.length.chunks;
  const ChunkJob job{chunks.length, chunks.stride, chunks.count, chunks.last_start,
                     2 * work.batch.first_job};
  output_.launch(kernel, grid, work.batch, job, powers_, work.tables.largest_chunk_means,
                 inverse_means_, output_.counters(), arguments...);
}

void BatchRunner::screen_chunks(const Work& work) {
  queue_.reserve<float>(inverse_means_, work.series());
  queue_.reserve<float>(best_excesses_, work.series());
  queue_.reserve<uint32_t>(triplet_series_, work.series());
  TripletScreen triplets(unit_.plan);
  if (!work.length.triplets) triplets.threshold = INFINITY;
  const uint32_t shares = std::clamp(std::bit_floor(work.length.chunks.length) / 64, 1U, 16U);
  const uint32_t width = std::min(kGroupItems / shares, work.length.fft_length);
  launch_on_chunks(summaries_, {work.series() / width}, work, triplets, triplet_series_,
                   best_excesses_, bits_of(width));
  if (work.length.triplets) {
    launch_on_chunks(triplets_, {few_groups(work.series())}, work, triplets, triplet_series_);
  }
}

void BatchRunner::screen_pulses(const Work& work) {
  const uint32_t length = work.length.chunks.length;
  const ReportingRule& rule = unit_.plan.rule;
  const size_t most_hits = std::min(work.series() * work.tables.fold_groups, kMostFoldHits);
  queue_.reserve<FoldHit>(hits_, most_hits);
  const PulseJob pulses{static_cast<uint32_t>(most_hits), static_cast<float>(rule.pulse_power_cap),
                        rule.levels_profiles, rule.ranks_folds_by_score};
  const Buffer& table = work.tables.fold_table;
  TileShape shape = choose_tiles(work.length);
  // Against this many rows for each work-item, making the tile costs little.
  constexpr size_t kLeastRows = 8192;
  const size_t turns = fits_local_memory(shape) ? divide_up(kLeastRows, length) : 1;
  shape.parts = divide_up(work.tables.fold_groups << shape.word_bits, turns * kGroupItems);
  const size_t columns = work.series() / word_bins_;
  const Grid grid{(columns >> shape.word_bits) * shape.parts,
                  work.length.pulse_operations * work.batch.jobs};
  if (fits_local_memory(shape)) {
    const LocalBytes tile{word_bytes() * shape.pitch << shape.word_bits};
    launch_on_chunks(local_folds_, grid, work, pulses, shape, tile, table, hits_);
  } else {
    queue_.reserve<std::byte>(scratch_, word_bytes() * shape.pitch * columns);
    launch_on_chunks(tiles_, {divide_up(shape.pitch * columns, kGroupItems)}, work, pulses, shape,
                     scratch_);
    launch_on_chunks(global_folds_, grid, work, pulses, shape, scratch_, table, hits_);
  }

  // Only the device knows how many hits there are, so the launches are sized for a full list.
  constexpr double kOperationsARow = 12;
  const size_t groups = few_groups(divide_up(most_hits, kGroupItems / 4));
  const size_t launch_hits =
      std::max(static_cast<size_t>(queue_.launch_operations() / kOperationsARow / length),
               groups * kGroupItems / 4);
  for (size_t first = 0; first < most_hits; first += launch_hits) {
    launch_on_chunks(fine_folds_, {groups}, work, pulses, table, hits_, best_excesses_,
                     static_cast<cl_uint>(first),
                     static_cast<cl_uint>(std::min(first + launch_hits, most_hits)));
  }
}

}  // namespace chirpgrid::opencl
