// The coarse pulse search: every fold of every series, in half precision, two bins to a word.
//
// A warp takes one FoldGroup of a tile at a time; its periods share most of their loads. A value of
// level l is the sum of two of level l - 1, so a thread walks that tree depth first in registers
// and tests each node. To cover the middle value that an odd profile drops, one more root is walked
// than the profile has; the stray sums that this adds can only cause a needless hit. Once a profile
// is too short to occupy the warp, the remaining levels are folded in shared memory.
//
// Margin: a sum of n values v = y / mean - 1 goes through base_folds + level roundings of 2^-11, so
// it is off by at most that many times 2^-11 * sum|v|, and sum|v| <= height + n. The gate is
// lowered by that, on top of series_sum_gate. Under the strongest rule, the levels in shared memory
// have their gates lifted by the least baseline that the group's periods can have: otherwise a long
// burst would hit at thousands of periods.
//
// Traffic: bound by shared-memory loads, 0.29 * length^2 words for two series.
// Launch:  lanes are (profile index, word of the row), so no load has a bank conflict. A tile is
//          shared by `parts` blocks. One that does not fit shared memory is read through the cache.

#include <cuda_fp16.h>

#include <algorithm>
#include <bit>

#include "gpu/seti/cuda/chunks.h"
#include "gpu/seti/cuda/series.cuh"

namespace chirpgrid::cuda {
namespace {

constexpr uint32_t kMaxFoldThreads = 512;
constexpr uint32_t kRootTurns = 4;      // A warp walks at most this many roots a thread.
constexpr uint32_t kUnrolledLevel = 2;  // Up to here the tree is straight code.
constexpr uint32_t kScratchRow = kRootTurns * kWarp;
constexpr uint32_t kScratchWordsPerWarp = (kMaxBaseFolds - 1) * kScratchRow;
constexpr uint32_t kGateThreads = 2 * kWarp;
static_assert(kGateThreads >= kBaseFoldKinds * kMaxFoldLevels);
// Wider tiles have chunks too short for a baseline to matter.
constexpr uint32_t kMostWordsWithBaseline = 8;

// For the least certain of a tile's series.
struct alignas(16) TileGates {
  half2 of_level[kBaseFoldKinds][kMaxFoldLevels];
  float series_error;
};

// Of a sum at this level, as a share of sum|v|.
__device__ float rounding_error(uint32_t base_folds, uint32_t level) {
  return 1.02F * 0x1p-11F * static_cast<float>(base_folds + level);
}

// The highest level that is walked as a tree, for the longest chunk that has tiles this wide.
template <uint32_t kWords>
constexpr uint32_t kTreeLevels = kWords == 1 ? 8 : 6;

template <uint32_t kBaseFolds, uint32_t kWords>
class GroupFolder {
 public:
  __device__ GroupFolder(const ChunkJob& job, const half2* column, const TileGates& gates,
                         uint32_t profile_length)
      : job_(job), column_(column), gates_(gates), length_(profile_length) {}

  // Returns, for the lane's two bins, a number that is not negative if a fold reached its gate.
  __device__ __forceinline__ half2 fold(uint32_t levels, half2* scratch) {
    const uint32_t turns_level = 32 - __clz(static_cast<int>(length_ / (kRootTurns * kIndexLanes)));
    root_level_ = max(min(turns_level, levels - 1), kUnrolledLevel);
    const bool levels_remain = kWords < kWarp && root_level_ + 1 < levels;
    if (kWords == kWarp) root_level_ = max(levels - 1, kUnrolledLevel);

    const uint32_t last_root = length_ >> root_level_;
    half2* out = scratch + lane_index();
#pragma unroll 1
    for (uint32_t first = 0; first <= last_root; first += kIndexLanes, out += kWarp) {
      const Sums sums = walk<kTreeLevels<kWords>>(min(first + lane_index() / kWords, last_root));
      if (levels_remain) {
#pragma unroll
        for (uint32_t f = 0; f < kPeriods; ++f) out[f * kScratchRow] = sums.of[f];
      }
    }
    if (levels_remain) fold_in_scratch(levels, scratch);
#pragma unroll
    for (uint32_t level = 0; level <= kUnrolledLevel; ++level) test(peaks_[level], gate(level));
    return excess_;
  }

 private:
  static constexpr uint32_t kPeriods = kBaseFolds - 1;
  static constexpr uint32_t kIndexLanes = kWarp / kWords;

  struct Sums {
    half2 of[kPeriods];

    __device__ void add(const Sums& other) {
#pragma unroll
      for (uint32_t f = 0; f < kPeriods; ++f) of[f] = __hadd2(of[f], other.of[f]);
    }
    [[nodiscard]] __device__ half2 largest() const {
      half2 peak = of[0];
#pragma unroll
      for (uint32_t f = 1; f < kPeriods; ++f) peak = __hmax2(peak, of[f]);
      return peak;
    }
  };

  __device__ static half2 lowest() { return __float2half2_rn(-INFINITY); }

  __device__ uint32_t second_half(uint32_t level) const {
    return (length_ >> (level - 1)) - (length_ >> level);
  }

  __device__ half2 gate(uint32_t level) const {
    return gates_.of_level[kBaseFolds - kMinBaseFolds][level];
  }

  __device__ half2 lifted_gate(uint32_t level, float2 baselines) const {
    const auto n = static_cast<float>(kBaseFolds << level);
    const float height = __low2float(gate(level)) + n;
    return {__float2half_rd(baselines.x * height - n), __float2half_rd(baselines.y * height - n)};
  }

  __device__ void test(half2 peak, half2 gate) { excess_ = __hmax2(excess_, __hsub2(peak, gate)); }

  __device__ __forceinline__ Sums leaf(uint32_t index) const {
    const half2* first = column_ + index * kWords;
    Sums sums;
#pragma unroll
    for (uint32_t f = 0; f < kPeriods; ++f) {
      sums.of[f] = *first;
#pragma unroll
      for (uint32_t row = 1; row < kBaseFolds; ++row) {
        const half2* start = first + row * length_ * kWords;
        sums.of[f] = __hadd2(sums.of[f], start[Period{kBaseFolds, f}.row_start(row) * kWords]);
      }
    }
    return sums;
  }

  // Value `index` of the profiles of level min(kLevel, root_level_).
  template <uint32_t kLevel>
  __device__ __forceinline__ Sums walk(uint32_t index) {
    Sums sums;
    if constexpr (kLevel == 0) {
      sums = leaf(index);
    } else if constexpr (kLevel <= kUnrolledLevel) {
      sums = walk<kLevel - 1>(index);
      sums.add(walk<kLevel - 1>(index + second_half(kLevel)));
    } else {
      Sums first_half{};
#pragma unroll 1
      for (bool second = false;; second = true, index += second_half(kLevel)) {
        sums = walk<kLevel - 1>(index);
        if (kLevel > root_level_) return sums;
        if (second) break;
        first_half = sums;
      }
      sums.add(first_half);
      test(sums.largest(), gate(kLevel));
    }
    if constexpr (kLevel <= kUnrolledLevel)
      peaks_[kLevel] = __hmax2(peaks_[kLevel], sums.largest());
    return sums;
  }

  // `root_sum` is of the first period's roots. The other periods cover the same values, but for
  // the few that fall between their rows.
  __device__ float least_baseline(float root_sum) const {
    if (!isfinite(root_sum)) return 1;
    const float kept = 1 - rounding_error(kBaseFolds, root_level_);
    const auto terms = static_cast<float>(kBaseFolds * (length_ >> root_level_) << root_level_);
    const float covered = (root_sum + terms * kept) * kept - (kPeriods - 1) * job_.pulse_power_cap;
    return profile_baseline_interval(fmaxf(covered, 0), static_cast<float>(kBaseFolds * length_),
                                     job_.chunks.length, gates_.series_error)
        .low;
  }

  // For the lane's two bins. Says no where they are too near 1 to be worth the work.
  __device__ __forceinline__ bool find_baselines(const half2* roots, float2& baselines) const {
    if (kWords > kMostWordsWithBaseline || !job_.levels_profiles) return false;
    __syncwarp();
    float2 sums{};
#pragma unroll 1
    for (uint32_t word = lane_index(); word < (length_ >> root_level_) * kWords; word += kWarp) {
      sums.x += __low2float(roots[word]);
      sums.y += __high2float(roots[word]);
    }
#pragma unroll
    for (uint32_t step = kWords; step < kWarp; step *= 2) {
      sums.x += __shfl_xor_sync(kAllLanes, sums.x, step);
      sums.y += __shfl_xor_sync(kAllLanes, sums.y, step);
    }
    constexpr float kLeastRise = 1.0F / 32;
    if (__all_sync(kAllLanes, fmaxf(sums.x, sums.y) < kLeastRise * kBaseFolds * length_))
      return false;
    baselines = {least_baseline(sums.x), least_baseline(sums.y)};
    return true;
  }

  __device__ __forceinline__ void fold_in_scratch(uint32_t levels, half2* scratch) {
    float2 baselines;
    const bool lifted = find_baselines(scratch, baselines);
#pragma unroll 1
    for (uint32_t level = root_level_ + 1; level < levels; ++level) {
      const half2 level_gate = lifted ? lifted_gate(level, baselines) : gate(level);
      __syncwarp();
#pragma unroll 1
      for (uint32_t word = lane_index(); word < (length_ >> level) * kWords; word += kWarp) {
        Sums sums;
#pragma unroll
        for (uint32_t f = 0; f < kPeriods; ++f) {
          half2* first = scratch + f * kScratchRow + word;
          *first = sums.of[f] = __hadd2(*first, first[second_half(level) * kWords]);
        }
        test(sums.largest(), level_gate);
      }
    }
    __syncwarp();
  }

  const ChunkJob& job_;
  const half2* column_;
  const TileGates& gates_;
  uint32_t length_;
  uint32_t root_level_ = 0;
  half2 peaks_[kUnrolledLevel + 1] = {lowest(), lowest(), lowest()};
  half2 excess_ = lowest();
};

__device__ void make_gates(const PulseJob& job, uint32_t first_series, TileGates& gates) {
  float largest_inverse = 0;
  float least_floor = INFINITY;
  for (uint32_t bin = lane_index(); bin < job.chunks.tiles.bins; bin += kWarp) {
    const float inverse = job.chunks.inverse_means[first_series + bin];
    largest_inverse = fmaxf(largest_inverse, inverse);
    const float* floor = ChunkSeries(job.chunks, first_series + bin).cell_floor(Nomination::kPulse);
    if (inverse != 0) least_floor = fminf(least_floor, floor != nullptr ? read_best(floor) : 0);
  }
  const float error = ChunkSeries(job.chunks, first_series).error(1 / warp_max(largest_inverse));
  const float score = fminf(read_best(&job.chunks.batch.output.state->best_pulse),
                            fmaxf(-warp_max(-least_floor), 1));
  const uint32_t kind = threadIdx.x / kMaxFoldLevels;
  const uint32_t level = threadIdx.x % kMaxFoldLevels;
  if (threadIdx.x == 0) gates.series_error = error;
  if (kind >= kBaseFoldKinds) return;
  float gate = INFINITY;
  if (level < job.table.levels) {
    const uint32_t base_folds = kind + kMinBaseFolds;
    const auto n = static_cast<float>(base_folds << level);
    // The shortest profile has the lowest threshold, but for the 1e-4 of the solver's looseness.
    const float threshold =
        job.table.threshold(base_folds, job.table.shortest_profile[kind], level);
    const float height = series_sum_gate(n + 0.999F * score * (threshold - n), n, error);
    gate = height - n - rounding_error(base_folds, level) * (height + n);
  }
  gates.of_level[kind][level] = __half2half2(__float2half_rd(gate));
}

template <uint32_t kWords>
__device__ __noinline__ void list_hits(const PulseJob& job, FoldGroup group, half2 excess) {
  for (uint32_t step = kWords; step < kWarp; step *= 2) {
    excess = __hmax2(excess, __shfl_xor_sync(kAllLanes, excess, step));
  }
  if (lane_index() >= kWords) return;
  group.series += 2 * lane_index();
  if (__low2float(excess) >= 0) append(job.hits, group, job.chunks.batch.output);
  ++group.series;
  if (__high2float(excess) >= 0) append(job.hits, group, job.chunks.batch.output);
}

template <uint32_t kWords, bool kInShared>
__global__ void __launch_bounds__(kMaxFoldThreads, 2)
    coarse_fold_kernel(const __grid_constant__ PulseJob job, uint32_t first_block, uint32_t parts) {
  const FoldTable& table = job.table;
  const uint32_t tile_index = (first_block + blockIdx.x) / parts;
  const uint32_t tile_words = job.chunks.tiles.rows * kWords;
  const half2* tile =
      reinterpret_cast<const half2*>(job.chunks.tiles.values) + tile_index * tile_words;
  TileGates& gates = *dynamic_shared<TileGates>();
  auto* shared_tile = reinterpret_cast<half2*>(&gates + 1);
  if constexpr (kInShared) {
#pragma unroll 4
    for (uint32_t i = threadIdx.x; i < tile_words / 4; i += blockDim.x) {
      reinterpret_cast<uint4*>(shared_tile)[i] = __ldg(reinterpret_cast<const uint4*>(tile) + i);
    }
    tile = shared_tile;
  }
  if (threadIdx.x < kGateThreads) make_gates(job, tile_index * 2 * kWords, gates);
  __syncthreads();

  const uint32_t warp = __shfl_sync(kAllLanes, threadIdx.x / kWarp, 0);
  const uint32_t warps = blockDim.x / kWarp;
  half2* scratch = shared_tile + (kInShared ? tile_words : 0) + warp * kScratchWordsPerWarp;
  const half2* column = tile + lane_index() % kWords;
  for (uint32_t index = (first_block + blockIdx.x) % parts * warps + warp;
       index < table.groups_per_series(); index += parts * warps) {
    uint32_t kind = 0;
    uint32_t length = index;
    for (; length >= table.profile_lengths[kind]; ++kind) length -= table.profile_lengths[kind];
    length += table.shortest_profile[kind];
    half2 excess;
    if (kind == 0) {
      excess =
          GroupFolder<3, kWords>(job.chunks, column, gates, length).fold(table.levels, scratch);
    } else if (kind == 1) {
      excess =
          GroupFolder<4, kWords>(job.chunks, column, gates, length).fold(table.levels, scratch);
    } else {
      excess =
          GroupFolder<5, kWords>(job.chunks, column, gates, length).fold(table.levels, scratch);
    }
    if (!__all_sync(kAllLanes, __hblt2(excess, half2{}))) {
      const FoldGroup group{tile_index * 2 * kWords, static_cast<uint16_t>(kind + kMinBaseFolds),
                            static_cast<uint16_t>(length)};
      list_hits<kWords>(job, group, excess);
    }
  }
}

// Small enough for several blocks to share a multiprocessor.
constexpr size_t kPreferredTileBytes = 36 * 1024;

size_t tile_bytes(const FoldTiles& tiles) { return sizeof(uint16_t) * tiles.rows * tiles.bins; }

uint32_t most_warps(const FoldTiles& tiles) {
  return tiles.fit_shared_memory && tile_bytes(tiles) > kPreferredTileBytes ? 16 : 8;
}

size_t shared_bytes(const FoldTiles& tiles, uint32_t warps) {
  const uint32_t scratch_words = tiles.bins < 2 * kWarp ? warps * kScratchWordsPerWarp : 0;
  return sizeof(TileGates) + scratch_words * sizeof(half2) +
         (tiles.fit_shared_memory ? tile_bytes(tiles) : 0);
}

template <uint32_t kWords = kWarp>
auto coarse_fold_kernel_for(const FoldTiles& tiles) {
  if constexpr (kWords == 1) {
    return tiles.fit_shared_memory ? coarse_fold_kernel<1, true> : coarse_fold_kernel<1, false>;
  } else {
    return tiles.bins == 2 * kWords ? coarse_fold_kernel<kWords, true>
                                    : coarse_fold_kernel_for<kWords / 2>(tiles);
  }
}

}  // namespace

FoldTiles choose_fold_tiles(uint32_t chunk_length, uint32_t fft_length, const BlockLimits& limits) {
  // Whole numbers of 16 bytes, for the copy to shared memory.
  const uint32_t rows = divide_up(chunk_length + FoldTiles::kSpareRows, 4) * 4;
  FoldTiles tiles{nullptr, std::min(2 * kWarp, fft_length), rows, true};
  const auto fits = [&] {
    return shared_bytes(tiles, most_warps(tiles)) <= limits.shared_memory_bytes;
  };
  while (tiles.bins > 2 && (tile_bytes(tiles) > kPreferredTileBytes || !fits())) tiles.bins /= 2;
  tiles.fit_shared_memory = fits();
  return tiles;
}

void fold_coarsely(const PulseJob& job, double launch_operations, cudaStream_t stream) {
  constexpr double kBlockOperations = 8e6;  // Against these, loading the tile costs a few percent.
  const FoldTiles& tiles = job.chunks.tiles;
  const uint32_t length = job.chunks.chunks.length;
  const uint32_t groups = job.table.groups_per_series();
  const uint32_t warps =
      std::clamp(std::bit_floor(groups / 3), kGateThreads / kWarp, most_warps(tiles));
  const double tile_operations = kPulseOperationsPerLengthSquared * length * length * tiles.bins;
  const auto turns = static_cast<uint32_t>(
      std::ceil(groups * std::min(kBlockOperations / tile_operations, 1.0) / warps));
  const uint32_t parts = divide_up(groups, turns * warps);

  const uint32_t blocks = job.chunks.series_count() / tiles.bins * parts;
  const auto launch_blocks = static_cast<uint32_t>(
      std::clamp<double>(launch_operations / tile_operations * parts, 1, blocks));
  for (uint32_t first = 0; first < blocks; first += launch_blocks) {
    launch(coarse_fold_kernel_for(tiles), std::min(launch_blocks, blocks - first), warps * kWarp,
           shared_bytes(tiles, warps), stream, job, first, parts);
  }
}

}  // namespace chirpgrid::cuda
