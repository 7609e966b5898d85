// The coarse pulse search: every fold of every series, in half precision, two bins to a word.
//
// A value of level l is the sum of two of level l - 1, so a thread walks that tree depth first in
// registers and tests each node. Shared memory's speed limits this, so each load is made to serve
// many sums. A thread walks three to five neighbouring trees at once, for three or four periods
// whose rows start within a few samples of each other:
//
//   root level    . . . . . | . . . . . | . . .      Each lane has a run of the roots, for one
//   word. level 1         /   \                            A leaf is base_folds rows, each of two
//   the series   ..... ..... ..... ..... ..... .....   stretches half a profile apart.
//
// Level 0 is never formed: no power is negative, so level 1 is held to its gate. To cover the
// middle value that an odd profile drops, one more root is walked than the profile has. The stray
// sums that this adds can only cause a needless hit. The levels above the roots are folded in
// shared memory.
//
// Margin: a sum of n values v = y / mean - 1 goes through base_folds + level roundings of 2^-11, so
// it is off by at most that many times 2^-11 * sum|v|, and sum|v| <= height + n. The gate is
// lowered by that, on top of series_sum_gate. Under the strongest rule, the levels in shared memory
// have their gates lifted by the least baseline that the periods can have: otherwise a long burst
// would hit at thousands of periods.
//
// Traffic: about 0.19 * length^2 words of shared memory loaded for two series.
// Launch:  lanes are (run, word of the tile), so no load has a bank conflict. A tile is shared by
//          `parts` blocks. One that does not fit shared memory is read through the cache.

#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>

#include <algorithm>
#include <bit>

#include "gpu/seti/cuda/chunks.h"
#include "gpu/seti/cuda/series.cuh"

namespace chirpgrid::cuda {
namespace {

constexpr uint32_t kMaxFoldThreads = 512;  // The registers allow a multiprocessor no more.
constexpr uint32_t kLeastFoldWarps = 4;
constexpr uint32_t kLongestRun = 5;
constexpr uint32_t kMostPeriods = 4;
constexpr uint32_t kUnrolledLevel = 2;  // Up to here the tree is straight code.
constexpr uint32_t kRegisterLevel = 4;  // Past here, sums wait for their other halves in memory.
constexpr uint32_t kHighestRootLevel = 8;
static_assert(kMaxPulseChunkLength / kMinBaseFolds >> kHighestRootLevel < kLongestRun * kWarp);
constexpr uint32_t kGateThreads = 2 * kWarp;
static_assert(kGateThreads >= kBaseFoldKinds * kMaxFoldLevels);
// Wider tiles have chunks too short for a baseline to matter.
constexpr uint32_t kMostWordsWithBaseline = 8;

// For the least certain of a tile's series.
struct alignas(16) TileGates {
  half2 of_level[kBaseFoldKinds][kMaxFoldLevels];
  float series_error;
};

// One value of each period's profile.
struct alignas(16) Values {
  half2 of[kMostPeriods];
};

using WaitingHalves = Values[kHighestRootLevel - kRegisterLevel][kLongestRun];

// How a warp's lanes divide a tile. In shared memory, each word's series is contiguous.
struct TileShape {
  uint32_t word_bits;
  uint32_t word_stride;

  [[nodiscard]] __host__ __device__ uint32_t words() const { return 1U << word_bits; }
  [[nodiscard]] __host__ __device__ uint32_t run_bits() const { return 5 - word_bits; }
  [[nodiscard]] __host__ __device__ uint32_t runs() const { return 1U << run_bits(); }

  // The runs must start in different banks, so some runs of four overlap by one.
  template <uint32_t kRun>
  [[nodiscard]] __device__ uint32_t run_start(uint32_t run) const {
    return kRun * run - (kRun == 4 ? run >> (max(run_bits(), 2U) - 2) : 0);
  }
};

// Of a sum at this level, as a share of sum|v|.
__device__ float rounding_error(uint32_t base_folds, uint32_t level) {
  return 1.02F * 0x1p-11F * static_cast<float>(base_folds + level);
}

__device__ half2 lowest() { return __float2half2_rn(-INFINITY); }

// There are only two periods for each profile length of three folds. But an even length and the
// next have the same lengths at all further levels, so they go together.
__host__ __device__ constexpr uint32_t lengths_together(uint32_t base_folds) {
  return base_folds == kMinBaseFolds ? 2 : 1;
}

// The periods that a warp folds together, and how near they have come to their gates.
struct Family {
  uint32_t base_folds;
  uint32_t length;  // Of the shortest profile.
  uint32_t root_level;
  const half2* gates;  // By level.
  half2 excess;  // For the lane's two bins. It is not negative once a fold has reached its gate.

  [[nodiscard]] __device__ uint32_t last_root() const { return length >> root_level; }
  [[nodiscard]] __device__ uint32_t second_half(uint32_t level) const {
    return (length >> (level - 1)) - (length >> level);
  }
  __device__ void test(half2 peak, half2 gate) { excess = __hmax2(excess, __hsub2(peak, gate)); }
};

template <uint32_t kBaseFolds, uint32_t kRun>
class TreeWalker {
 public:
  __device__ explicit TreeWalker(Family& family) : family_(family) {}

  // Leaves the roots in `roots`, as [root][word], unless that is null.
  __device__ __forceinline__ void fold(const half2* series, TileShape shape, Values* roots,
                                       WaitingHalves& waiting) {
    const uint32_t run = lane_index() >> shape.word_bits;
    const uint32_t start = shape.run_start<kRun>(run);
    const Sums sums = walk_to_root(series + (start <= family_.last_root() ? start : 0), waiting);
#pragma unroll
    for (uint32_t level = 1; level <= kUnrolledLevel; ++level) {
      family_.test(peaks_[level - 1], family_.gates[level]);
    }
    if (roots == nullptr) return;
    const uint32_t end = min(shape.run_start<kRun>(run + 1) + (run + 1 == shape.runs() ? 1 : 0),
                             family_.last_root());
#pragma unroll
    for (uint32_t i = 0; i < kRun; ++i) {
      if (start + i < end) {
        roots[(start + i) << shape.word_bits | (lane_index() & (shape.words() - 1))] =
            values_of(sums, i);
      }
    }
  }

 private:
  static constexpr uint32_t kPeriods = lengths_together(kBaseFolds) * (kBaseFolds - 1);

  struct Sums {
    half2 of[kRun][kPeriods];

    __device__ void add(const Sums& other) {
#pragma unroll
      for (uint32_t i = 0; i < kRun; ++i) {
#pragma unroll
        for (uint32_t f = 0; f < kPeriods; ++f) of[i][f] = __hadd2(of[i][f], other.of[i][f]);
      }
    }
    [[nodiscard]] __device__ half2 largest() const {
      half2 peak;
#pragma unroll
      for (uint32_t i = 0; i < kRun; ++i) {
        half2 of_value = of[i][0];
#pragma unroll
        for (uint32_t f = 1; f < kPeriods; ++f) of_value = __hmax2(of_value, of[i][f]);
        peak = i == 0 ? of_value : __hmax2(peak, of_value);
      }
      return peak;
    }
  };

  // The compiler finds the loads and sums that recur.
  __device__ __forceinline__ Sums leaf(const half2* first) const {
    Sums sums;
#pragma unroll
    for (uint32_t row = 0; row < kBaseFolds; ++row) {
      const half2* early = first + row * family_.length;
      const half2* late = early + family_.second_half(1);
#pragma unroll
      for (uint32_t f = 0; f < kPeriods; ++f) {
        const uint32_t longer = f / (kBaseFolds - 1);
        const uint32_t offset = Period{kBaseFolds, f}.row_start(row);
#pragma unroll
        for (uint32_t i = 0; i < kRun; ++i) {
          const half2 two = __hadd2(early[offset + i], late[offset + longer + i]);
          sums.of[i][f] = row == 0 ? two : __hadd2(sums.of[i][f], two);
        }
      }
    }
    return sums;
  }

  // A run of the profiles of level min(kLevel, root level).
  template <uint32_t kLevel>
  __device__ __forceinline__ Sums walk(const half2* first) {
    Sums sums;
    if constexpr (kLevel == 1) {
      sums = leaf(first);
    } else if constexpr (kLevel <= kUnrolledLevel) {
      sums = walk<kLevel - 1>(first);
      sums.add(walk<kLevel - 1>(first + family_.second_half(kLevel)));
    } else {
      sums = Sums{};
#pragma unroll 1
      for (uint32_t halves = kLevel > family_.root_level ? 1 : 2; halves > 0; --halves) {
        sums.add(walk<kLevel - 1>(first));
        first += family_.second_half(kLevel);
      }
      family_.test(sums.largest(), family_.gates[kLevel]);
    }
    if constexpr (kLevel <= kUnrolledLevel) {
      peaks_[kLevel - 1] = __hmax2(peaks_[kLevel - 1], sums.largest());
    }
    return sums;
  }

  __device__ static Values values_of(const Sums& sums, uint32_t i) {
    Values values;
#pragma unroll
    for (uint32_t f = 0; f < kMostPeriods; ++f) values.of[f] = sums.of[i][f % kPeriods];
    return values;
  }

  // The bits of `node` tell which levels have a first half waiting.
  __device__ __forceinline__ Sums walk_to_root(const half2* first, WaitingHalves& waiting) {
#pragma unroll 1
    for (uint32_t node = 0;; ++node) {
      Sums sums = walk<kRegisterLevel>(first);
      uint32_t level = kRegisterLevel + 1;
#pragma unroll 1
      for (uint32_t bits = node; bits % 2 != 0; bits /= 2, ++level) {
#pragma unroll
        for (uint32_t i = 0; i < kRun; ++i) {
          const Values first_half = waiting[level - kRegisterLevel - 1][i];
#pragma unroll
          for (uint32_t f = 0; f < kPeriods; ++f)
            sums.of[i][f] = __hadd2(sums.of[i][f], first_half.of[f]);
        }
        family_.test(sums.largest(), family_.gates[level]);
        first -= family_.second_half(level);
      }
      if (level > family_.root_level) return sums;
#pragma unroll
      for (uint32_t i = 0; i < kRun; ++i)
        waiting[level - kRegisterLevel - 1][i] = values_of(sums, i);
      first += family_.second_half(level);
    }
  }

  Family& family_;
  half2 peaks_[kUnrolledLevel] = {lowest(), lowest()};
};

template <uint32_t kBaseFolds>
__device__ __forceinline__ void fold_to_roots(Family& family, const half2* series, TileShape shape,
                                              Values* roots, WaitingHalves& waiting) {
  if (family.last_root() < 3 * shape.runs()) {
    TreeWalker<kBaseFolds, 3>(family).fold(series, shape, roots, waiting);
  } else if (family.last_root() < shape.run_start<4>(shape.runs() - 1) + 4) {
    TreeWalker<kBaseFolds, 4>(family).fold(series, shape, roots, waiting);
  } else {
    TreeWalker<kBaseFolds, kLongestRun>(family).fold(series, shape, roots, waiting);
  }
}

// `root_sum` is of the first period's roots. The other periods cover the same values, but for the
// few that fall between their rows.
__device__ float least_baseline(const ChunkJob& job, const Family& family, float root_sum,
                                float series_error) {
  if (!isfinite(root_sum)) return 1;
  const uint32_t folds = family.base_folds;
  const float kept = 1 - rounding_error(folds, family.root_level);
  const auto terms = static_cast<float>(folds * family.last_root() << family.root_level);
  const float covered = (root_sum + terms * kept) * kept - (folds - 2) * job.pulse_power_cap;
  const auto most_terms = static_cast<float>(folds * (family.length + lengths_together(folds) - 1));
  return profile_baseline_interval(fmaxf(covered, 0), most_terms, job.chunks.length, series_error)
      .low;
}

// For the lane's two bins. Says no where they are too near 1 to be worth the work.
__device__ __forceinline__ bool find_baselines(const ChunkJob& job, const Family& family,
                                               TileShape shape, const Values* roots,
                                               float series_error, float2& baselines) {
  if (shape.words() > kMostWordsWithBaseline || !job.levels_profiles) return false;
  float2 sums{};
#pragma unroll 1
  for (uint32_t i = lane_index(); i < family.last_root() << shape.word_bits; i += kWarp) {
    sums.x += __low2float(roots[i].of[0]);
    sums.y += __high2float(roots[i].of[0]);
  }
#pragma unroll 1
  for (uint32_t step = shape.words(); step < kWarp; step *= 2) {
    sums.x += __shfl_xor_sync(kAllLanes, sums.x, step);
    sums.y += __shfl_xor_sync(kAllLanes, sums.y, step);
  }
  constexpr float kLeastRise = 1.0F / 32;
  if (__all_sync(kAllLanes,
                 fmaxf(sums.x, sums.y) < kLeastRise * family.base_folds * family.length)) {
    return false;
  }
  baselines = {least_baseline(job, family, sums.x, series_error),
               least_baseline(job, family, sums.y, series_error)};
  return true;
}

__device__ half2 lifted_gate(const Family& family, uint32_t level, float2 baselines) {
  const auto n = static_cast<float>(family.base_folds << level);
  const float height = __low2float(family.gates[level]) + n;
  return {__float2half_rd(baselines.x * height - n), __float2half_rd(baselines.y * height - n)};
}

__device__ __forceinline__ void fold_above_roots(const PulseJob& job, Family& family,
                                                 TileShape shape, Values* roots,
                                                 float series_error) {
  __syncwarp();
  float2 baselines;
  const bool lifted = find_baselines(job.chunks, family, shape, roots, series_error, baselines);
#pragma unroll 1
  for (uint32_t level = family.root_level + 1; level < job.table.levels; ++level) {
    const half2 gate = lifted ? lifted_gate(family, level, baselines) : family.gates[level];
    const Values* second_half = roots + (family.second_half(level) << shape.word_bits);
#pragma unroll 1
    for (uint32_t i = lane_index(); i < family.length >> level << shape.word_bits; i += kWarp) {
      Values sums = roots[i];
      const Values others = second_half[i];
#pragma unroll
      for (uint32_t f = 0; f < kMostPeriods; ++f) sums.of[f] = __hadd2(sums.of[f], others.of[f]);
      roots[i] = sums;
      family.test(__hmax2(__hmax2(sums.of[0], sums.of[1]), __hmax2(sums.of[2], sums.of[3])), gate);
    }
    __syncwarp();
  }
}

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
  const uint32_t base_folds = kind + kMinBaseFolds;
  const auto least_height = [&](uint32_t at_level) {
    if (at_level >= job.table.levels) return INFINITY;
    const auto n = static_cast<float>(base_folds << at_level);
    const ThresholdLine& line = job.table.lines[kind][at_level];
    return series_sum_gate(n + score * (line.start - line.error - n), n, error);
  };
  const float height = level == 1 ? fminf(least_height(0), least_height(1)) : least_height(level);
  const auto n = static_cast<float>(base_folds << level);
  const float rounding = rounding_error(base_folds, level);
  gates.of_level[kind][level] =
      __half2half2(__float2half_rd(height * (1 - rounding) - n * (1 + rounding)));
}

__device__ __noinline__ void list_hits(const PulseJob& job, uint32_t first_series,
                                       uint32_t base_folds, uint32_t length, half2 excess) {
  const uint32_t words = job.chunks.tiles.bins / 2;
  for (uint32_t step = words; step < kWarp; step *= 2) {
    excess = __hmax2(excess, __shfl_xor_sync(kAllLanes, excess, step));
  }
  if (lane_index() >= words) return;
  const uint32_t kind = base_folds - kMinBaseFolds;
  for (const uint32_t end = length + lengths_together(base_folds); length < end; ++length) {
    if (length - job.table.shortest_profile[kind] >= job.table.profile_lengths[kind]) continue;
    FoldGroup group{first_series + 2 * lane_index(), static_cast<uint16_t>(base_folds),
                    static_cast<uint16_t>(length)};
    if (__low2float(excess) >= 0) append(job.hits, group, job.chunks.batch.output);
    ++group.series;
    if (__high2float(excess) >= 0) append(job.hits, group, job.chunks.batch.output);
  }
}

// Of the families with three base folds.
__host__ __device__ uint32_t paired_families(const FoldTable& table) {
  return divide_up(table.shortest_profile[0] % 2 + table.profile_lengths[0], 2);
}

__host__ __device__ uint32_t family_count(const FoldTable& table) {
  return paired_families(table) + table.profile_lengths[1] + table.profile_lengths[2];
}

__device__ Family find_family(const FoldTable& table, const TileGates& gates, TileShape shape,
                              uint32_t index) {
  uint32_t kind = 0;
  uint32_t length = (table.shortest_profile[0] / 2 + index) * 2;
  if (index >= paired_families(table)) {
    index -= paired_families(table);
    kind = index < table.profile_lengths[1] ? 1 : 2;
    length = index + (kind == 1 ? table.shortest_profile[1]
                                : table.shortest_profile[2] - table.profile_lengths[1]);
  }
  const uint32_t root_level =
      32 - __clz(static_cast<int>(length / kLongestRun >> shape.run_bits()));
  return {kind + kMinBaseFolds, length, max(root_level, kUnrolledLevel), gates.of_level[kind],
          lowest()};
}

__device__ void start_copying_tile(const half2* tile, uint32_t rows, TileShape shape, half2* to) {
  to += (threadIdx.x & (shape.words() - 1)) * shape.word_stride + (threadIdx.x >> shape.word_bits);
#pragma unroll 4
  for (uint32_t word = threadIdx.x; word < rows << shape.word_bits; word += blockDim.x) {
    __pipeline_memcpy_async(to, tile + word, sizeof(half2));
    to += blockDim.x >> shape.word_bits;
  }
  __pipeline_commit();
}

template <bool kInShared>
__global__ void __launch_bounds__(kMaxFoldThreads, 1)
    coarse_fold_kernel(const __grid_constant__ PulseJob job, TileShape shape, uint32_t first_block,
                       uint32_t parts) {
  const FoldTiles& tiles = job.chunks.tiles;
  const uint32_t first_series = (first_block + blockIdx.x) / parts * tiles.bins;
  const half2* series = reinterpret_cast<const half2*>(tiles.of_series(first_series));
  TileGates& gates = *dynamic_shared<TileGates>();
  auto* roots = reinterpret_cast<Values*>(&gates + 1);
  const uint32_t warp = __shfl_sync(kAllLanes, threadIdx.x / kWarp, 0);
  const uint32_t warps = blockDim.x / kWarp;
  if constexpr (kInShared) {
    auto* tile =
        reinterpret_cast<half2*>(roots + (shape.runs() > 1 ? kLongestRun * blockDim.x : 0));
    start_copying_tile(series, tiles.rows, shape, tile);
    series = tile + (lane_index() & (shape.words() - 1)) * shape.word_stride;
  }
  if (threadIdx.x < kGateThreads) make_gates(job, first_series, gates);
  __pipeline_wait_prior(0);
  __syncthreads();

  WaitingHalves waiting;
  roots += warp * kLongestRun * kWarp;
  for (uint32_t index = (first_block + blockIdx.x) % parts * warps + warp;
       index < family_count(job.table); index += parts * warps) {
    Family family = find_family(job.table, gates, shape, index);
    // A run of five reaches the last level by itself.
    const bool levels_remain = family.root_level + 1 < job.table.levels;
    Values* wanted_roots = levels_remain ? roots : nullptr;
    if (family.base_folds == 3) {
      fold_to_roots<3>(family, series, shape, wanted_roots, waiting);
    } else if (family.base_folds == 4) {
      fold_to_roots<4>(family, series, shape, wanted_roots, waiting);
    } else {
      fold_to_roots<5>(family, series, shape, wanted_roots, waiting);
    }
    if (levels_remain) fold_above_roots(job, family, shape, roots, gates.series_error);
    if (!__all_sync(kAllLanes, __hblt2(family.excess, half2{}))) {
      list_hits(job, first_series, family.base_folds, family.length, family.excess);
    }
  }
}

// An odd multiple of the runs puts each word's runs in banks of their own.
TileShape shape_of(const FoldTiles& tiles) {
  TileShape shape{static_cast<uint32_t>(std::countr_zero(tiles.bins / 2)), 0};
  shape.word_stride = (divide_up(tiles.rows, shape.runs()) | 1) * shape.runs();
  return shape;
}

size_t tile_bytes(const FoldTiles& tiles) {
  return sizeof(uint16_t) * shape_of(tiles).word_stride * tiles.bins;
}

size_t shared_bytes(const FoldTiles& tiles, uint32_t warps) {
  const uint32_t roots = shape_of(tiles).runs() > 1 ? warps * kLongestRun * kWarp : 0;
  return sizeof(TileGates) + roots * sizeof(Values) +
         (tiles.fit_shared_memory ? tile_bytes(tiles) : 0);
}

}  // namespace

FoldTiles choose_fold_tiles(uint32_t chunk_length, uint32_t fft_length, const BlockLimits& limits) {
  // Whole sectors of memory.
  const uint32_t rows = divide_up(chunk_length + FoldTiles::kSpareRows, 4) * 4;
  FoldTiles tiles{nullptr, std::min(2 * kWarp, fft_length), rows, true, kLeastFoldWarps};
  // A wider tile leaves less to the levels above the roots, but two blocks should share a
  // multiprocessor if they can, so that one folds while the other loads.
  const size_t most_bytes = std::max<size_t>(limits.shared_memory_bytes / 3, 36 * 1024);
  while (tiles.bins > 2 && tile_bytes(tiles) > most_bytes) tiles.bins /= 2;
  tiles.fit_shared_memory = shared_bytes(tiles, tiles.warps) <= limits.shared_memory_bytes;
  const auto blocks_that_fit = [&](uint32_t warps) {
    return limits.shared_memory_bytes / shared_bytes(tiles, warps);
  };
  while (blocks_that_fit(tiles.warps) * tiles.warps < kMaxFoldThreads / kWarp &&
         blocks_that_fit(2 * tiles.warps) > 0) {
    tiles.warps *= 2;
  }
  return tiles;
}

void fold_coarsely(const PulseJob& job, double launch_operations, cudaStream_t stream) {
  constexpr double kBlockOperations = 32e6;  // Against these, loading the tile costs a few percent.
  const FoldTiles& tiles = job.chunks.tiles;
  const uint32_t length = job.chunks.chunks.length;
  const uint32_t families = family_count(job.table);
  const uint32_t warps =
      std::clamp(std::bit_floor(families / 6), kGateThreads / kWarp, tiles.warps);
  const double tile_operations = kPulseOperationsPerLengthSquared * length * length * tiles.bins;
  const auto turns = static_cast<uint32_t>(
      std::ceil(families * std::min(kBlockOperations / tile_operations, 1.0) / warps));
  const uint32_t parts = divide_up(families, turns * warps);

  const uint32_t blocks = job.chunks.series_count() / tiles.bins * parts;
  const auto launch_blocks = static_cast<uint32_t>(
      std::clamp<double>(launch_operations / tile_operations * parts, 1, blocks));
  for (uint32_t first = 0; first < blocks; first += launch_blocks) {
    launch(tiles.fit_shared_memory ? coarse_fold_kernel<true> : coarse_fold_kernel<false>,
           std::min(launch_blocks, blocks - first), warps * kWarp, shared_bytes(tiles, warps),
           stream, job, shape_of(tiles), first, parts);
  }
}

}  // namespace chirpgrid::cuda
