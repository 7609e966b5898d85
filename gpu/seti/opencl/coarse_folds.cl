// The coarse pulse search: every fold of every series, in 16-bit integers. It lists the few groups
// of periods that may matter.
//
// A word holds the values of several bins, and one plain addition adds them all. A work-item takes
// one group of one word, whose periods share most of their loads. A value of level l is the sum of
// two of level l - 1, so it walks that tree depth first in registers. To cover the middle value
// that an odd profile drops, one more root is walked than the profile has; the stray sums that this
// adds can only cause a needless hit.
//
// Each value carries a bias of 0x8000 less its level's gate, so that its top bit says whether it
// hit. From level 3 on, values are halved as they are added, which keeps them within 16 bits. A
// value can only overflow, or carry into its neighbour, above one that has hit.
//
// Margin:  powers go through power_ceiling, and every rounding is upwards, so no value is less than
//          the true one.
// Traffic: bound by loads from the tile, 0.3 * length^2 words for each of its columns.
// Launch:  a tile of several columns is shared by TileShape::parts groups. Each makes the tile in
//          its local memory, or with TILES_IN_LOCAL 0 reads it from make_tiles through the cache.

#include "gpu/seti/opencl/series.cl"

#if WORD_BINS == 2
typedef uint Word;
typedef float2 BinFloats;
#define convert_word convert_uint
#else
typedef uint4 Word;
typedef float8 BinFloats;
#define convert_word convert_uint4
#endif

#if TILES_IN_LOCAL
#define TILE __local
#else
#define TILE __global
#endif

typedef union {
  BinFloats all;
  float of[WORD_BINS];
} FloatsByBin;

typedef union {
  Word all;
  uint of[WORD_BINS / 2];
} WordParts;

enum {
  kStepsAMean = 128,
  kMostValue = 0x7FFF / 5,  // A larger one is cut to this, and hits at level 0.
  kSummedLevel = 2,         // Up to here values are plain sums, and the tree is straight code.
  kMostPeriods = 4,
  kLiftBits = 12,
};

#define BOTH_HALVES(value) ((value)*0x10001U)

// How the powers of a word's bins become its values.
typedef struct {
  BinFloats gain;
  BinFloats offset;
  float most;
} Quantiser;

INLINE Quantiser make_quantiser(const Series* y, __global const float* inverse_means,
                                float power_cap) {
  FloatsByBin gain;
  FloatsByBin offset;
#pragma unroll
  for (uint bin = 0; bin < WORD_BINS; ++bin) {
    const float inverse_mean = inverse_means[bin];
    const PowerCeiling ceiling =
        power_ceiling(inverse_mean > 0 ? error_of(y, 1 / inverse_mean) : 0);
    gain.of[bin] = kStepsAMean * ceiling.gain * inverse_mean;
    offset.of[bin] = inverse_mean > 0 ? kStepsAMean * ceiling.offset + 1 : 0;
  }
  const Quantiser quantiser = {gain.all, offset.all,
                               fmin(kStepsAMean * power_cap + 1, (float)kMostValue)};
  return quantiser;
}

INLINE BinFloats powers_of_row(const Series* y, uint row) {
  return *(__global const BinFloats*)(y->first +
                                      (min(row, y->length - 1) << y->screen->batch.length_bits));
}

INLINE Word quantise(Quantiser quantiser, BinFloats powers) {
  const BinFloats values = fmin(powers * quantiser.gain + quantiser.offset, quantiser.most);
  return convert_word(values.even) | convert_word(values.odd) << 16;
}

INLINE void fill_column(__local Word* column, const Series* y, Quantiser quantiser, uint seat,
                        uint seats) {
  enum { kLoads = 16 };  // In flight together.
  for (uint first = seat; first < y->length + kSpareRows; first += kLoads * seats) {
    BinFloats powers[kLoads];
#pragma unroll
    for (uint e = 0; e < kLoads; ++e) powers[e] = powers_of_row(y, first + e * seats);
#pragma unroll
    for (uint e = 0; e < kLoads; ++e) {
      const uint row = first + e * seats;
      const Word word = quantise(quantiser, powers[e]);
      if (row < y->length + kSpareRows) column[row] = row < y->length ? word : 0;
    }
  }
}

// One value of each period of a group.
typedef struct {
  Word of[kMostPeriods];
} Values;

typedef struct {
  TILE const Word* column;
  uint base_folds;
  uint length;  // Of the profiles of level 0.
  // From level 1 to kSummedLevel these are less the biases that the two halves bring.
  Word biases[kMaxFoldLevels];
  Word hits;
} Walk;

INLINE uint second_half(const Walk* walk, uint level) {
  return (walk->length >> (level - 1)) - (walk->length >> level);
}

INLINE Values level_0(Walk* walk, uint index) {
  TILE const Word* first = walk->column + index;
  const Word biased = *first + walk->biases[0];
  Values values;
#pragma unroll
  for (uint period = 0; period < kMostPeriods; ++period) {
    values.of[period] = biased;
    if (period + 1 >= walk->base_folds) continue;
#pragma unroll
    for (uint row = 1; row <= kMostPeriods; ++row) {
      if (row >= walk->base_folds) continue;
      TILE const Word* start = first + row * walk->length;
      values.of[period] += start[fold_row_start(walk->base_folds, period, row)];
    }
    walk->hits |= values.of[period];
  }
  return values;
}

INLINE Values summed(Walk* walk, Values first, Values second, uint level) {
#pragma unroll
  for (uint period = 0; period < kMostPeriods; ++period) {
    if (period + 1 >= walk->base_folds) continue;
    first.of[period] += second.of[period] + walk->biases[level];
    walk->hits |= first.of[period];
  }
  return first;
}

INLINE Values level_1(Walk* walk, uint index) {
  const Values first = level_0(walk, index);
  return summed(walk, first, level_0(walk, index + second_half(walk, 1)), 1);
}

INLINE Values level_2(Walk* walk, uint index) {
  const Values first = level_1(walk, index);
  return summed(walk, first, level_1(walk, index + second_half(walk, 2)), 2);
}

// The result has no bias. `rounding` takes off any that the halves have.
INLINE Values averaged(Walk* walk, Values first, Values second, uint level, Word rounding) {
#pragma unroll
  for (uint period = 0; period < kMostPeriods; ++period) {
    if (period + 1 >= walk->base_folds) continue;
    first.of[period] = (first.of[period] + second.of[period] + rounding) >> 1 & BOTH_HALVES(0x7FFF);
    walk->hits |= first.of[period] + walk->biases[level];
  }
  return first;
}

// The bits of `node` say which half it is of each level's value, and the first halves wait. This is
// a macro because compilers do not unroll a loop that is left early, and `waiting` would then leave
// the registers.
#define CLIMB_TO(level)                                  \
  if (level > top) break;                                \
  if ((node >> (level - kSummedLevel - 1) & 1) == 0) {   \
    waiting[level] = values;                             \
    index += second_half(walk, level);                   \
    continue;                                            \
  }                                                      \
  index -= second_half(walk, level);                     \
  values = averaged(walk, waiting[level], values, level, \
                    level == kSummedLevel + 1 ? first_rounding : (Word)BOTH_HALVES(1))

INLINE void walk_trees(Walk* walk, uint base_folds, uint top, Word first_rounding) {
  walk->base_folds = base_folds;
  Values waiting[kMaxFoldLevels] = {0};
  for (uint root = 0; root <= walk->length >> top; ++root) {
    for (uint node = 0, index = root;; ++node) {
      Values values = level_2(walk, index);
      CLIMB_TO(3);
      CLIMB_TO(4);
      CLIMB_TO(5);
      CLIMB_TO(6);
      CLIMB_TO(7);
      CLIMB_TO(8);
      CLIMB_TO(9);
      CLIMB_TO(10);
      CLIMB_TO(11);
      break;
    }
  }
}

// No larger gate could be trusted, since it would let the next level overflow unseen.
INLINE uint most_gate(uint level) { return (uint)kMostValue << min(level, (uint)kSummedLevel); }

// What the gates of each half's bins are multiplied by, in fixed point.
typedef struct {
  Word low;
  Word high;
} Lift;

// Returns the top bits of the bins that hit. `gates` are by level.
INLINE Word fold_group(TILE const Word* column, FoldHit group, uint levels,
                       __local const uint* gates, Lift lift) {
  const uint top = max(levels - 1, (uint)kSummedLevel);
  Walk walk = {column, 0, group.profile_length};
#pragma unroll
  for (uint level = 0; level < kMaxFoldLevels; ++level) {
    if (level > top) continue;
    walk.biases[level] = BOTH_HALVES(0x8000) -
                         min(gates[level] * lift.low >> kLiftBits, most_gate(level)) -
                         (min(gates[level] * lift.high >> kLiftBits, most_gate(level)) << 16);
  }
  const Word first_rounding = BOTH_HALVES(1) - 2 * walk.biases[2];
  walk.biases[2] -= 2 * walk.biases[1];
  walk.biases[1] -= 2 * walk.biases[0];
  if (group.base_folds == 3) {
    walk_trees(&walk, 3, top, first_rounding);
  } else if (group.base_folds == 4) {
    walk_trees(&walk, 4, top, first_rounding);
  } else {
    walk_trees(&walk, 5, top, first_rounding);
  }
  return walk.hits & BOTH_HALVES(0x8000);
}

INLINE bool is_zero(Word word) {
  const WordParts parts = {word};
  uint any = 0;
#pragma unroll
  for (uint part = 0; part < WORD_BINS / 2; ++part) any |= parts.of[part];
  return any == 0;
}

// The least baseline that a group's periods can have. `total` is of the values that the first
// covers. The others cover the same, but for the few that fall between their rows.
INLINE uint lift_for(const Series* y, FoldHit group, float inverse_mean, float power_cap,
                     uint total) {
  if (inverse_mean == 0) return 1 << kLiftBits;
  const float terms = group.base_folds * group.profile_length;
  const float error = error_of(y, 1 / inverse_mean);
  const PowerCeiling ceiling = power_ceiling(error);
  const float covered = ((total - terms) / kStepsAMean - terms * ceiling.offset) / ceiling.gain -
                        (group.base_folds - 2) * power_cap;
  return profile_baseline_interval(fmax(covered, 0.0F), terms, y->length, error).low *
         (1 << kLiftBits);
}

// Under the strongest rule, a long burst would otherwise hit at thousands of periods.
INLINE Lift find_lift(const Series* y, TILE const Word* column, FoldHit group,
                      __global const float* inverse_means, float power_cap) {
  WordParts low = {0};
  WordParts high = {0};
  for (uint row = 0; row < group.base_folds * group.profile_length; ++row) {
    low.all += column[row] & 0xFFFF;
    high.all += column[row] >> 16;
  }
  for (uint part = 0; part < WORD_BINS / 2; ++part) {
    low.of[part] = lift_for(y, group, inverse_means[2 * part], power_cap, low.of[part]);
    high.of[part] = lift_for(y, group, inverse_means[2 * part + 1], power_cap, high.of[part]);
  }
  const Lift lift = {low.all, high.all};
  return lift;
}

INLINE void list_hits(const Screen* screen, FoldHit group, Word hits, __global FoldHit* list,
                      __global uint* count, uint capacity) {
  const WordParts parts = {hits};
  for (uint bin = 0; bin < WORD_BINS; ++bin, ++group.series) {
    if ((parts.of[bin / 2] >> (bin % 2 * 16) & 0x8000) == 0) continue;
    const uint index = atomic_inc(count);
    if (index < capacity) {
      list[index] = group;
    } else {
      atomic_or(&screen->state->lost_work, 1);
    }
  }
}

INLINE FoldHit group_at(uint series, __global const FoldTable* table, uint index) {
  const uint second = table->profile_lengths[0];
  const uint third = second + table->profile_lengths[1];
  const uint kind = index < second ? 0 : (index < third ? 1 : 2);
  const uint first = index < second ? 0 : (index < third ? second : third);
  const FoldHit group = {series, kMinBaseFolds + kind,
                         table->shortest_profile[kind] + index - first};
  return group;
}

// The shortest profile has the lowest threshold.
INLINE uint gate_for(__global const FoldTable* table, uint kind, uint level, float score) {
  if (level >= table->levels) return most_gate(level);
  const float n = (kMinBaseFolds + kind) << level;
  const ThresholdLine line = table->lines[kind][level];
  const float height = n + score * (line.start - 2 * line.error - n);
  const float steps = height * (1 - kSumError) * kStepsAMean;
  return fmin(steps / (1U << (max(level, (uint)kSummedLevel) - kSummedLevel)),
              (float)most_gate(level));
}

#if !TILES_IN_LOCAL
// Each tile is one column.
// Launch: a work-item for each word, with a chunk's columns side by side.
KERNEL make_tiles(CHUNK_PARAMETERS, PulseJob pulses, TileShape shape,
                  __global Word* restrict tiles) {
  const Screen screen = SCREEN;
  const uint columns = fft_length(&screen) / WORD_BINS;
  const uint row = global_index() / columns % shape.pitch;
  const uint column = global_index() / columns / shape.pitch * columns + global_index() % columns;
  if (column >= batch.jobs * chunks.count * columns) return;
  const Series y = SERIES(column * WORD_BINS);
  const Quantiser quantiser =
      make_quantiser(&y, inverse_means + column * WORD_BINS, pulses.power_cap);
  tiles[column * shape.pitch + row] =
      row < y.length ? quantise(quantiser, powers_of_row(&y, row)) : 0;
}
#endif

KERNEL fold_coarsely(CHUNK_PARAMETERS, PulseJob pulses, TileShape shape, TILE Word* restrict tiles,
                     __global const FoldTable* restrict table, __global FoldHit* restrict hits) {
  __local float best;
  __local int least_floor;  // A float's bits.
  __local uint gates[kBaseFoldKinds][kMaxFoldLevels];
  const Screen screen = SCREEN;
  const uint tile = group_index() / shape.parts;
  const uint word = low_bits(item_index(), shape.word_bits);
  const uint series = ((tile << shape.word_bits) + word) * WORD_BINS;
  const uint seat = item_index() >> shape.word_bits;
  const uint seats = GROUP_ITEMS >> shape.word_bits;
  const Series y = SERIES(series);
  if (item_index() == 0) {
    best = read_best(&state->best_pulse);
    least_floor = batch.cell_times > 0 ? as_int(INFINITY) : 0;
  }
#if TILES_IN_LOCAL
  __local Word* column = tiles + word * shape.pitch;
  fill_column(column, &y, make_quantiser(&y, inverse_means + series, pulses.power_cap), seat,
              seats);
#else
  __global const Word* column = tiles + tile * shape.pitch;
#endif
  local_barrier();

  // A fold matters if it may be the best, or may be reported and win its cell.
  for (uint bin = seat; best > 1 && batch.cell_times > 0 && bin < WORD_BINS; bin += seats) {
    if (inverse_means[series + bin] == 0) continue;
    const Series own = SERIES(series + bin);
    atomic_min(&least_floor, as_int(read_best(cell_floor(&screen, kPulse, spot_of(&own)))));
  }
  local_barrier();
  if (item_index() < kBaseFoldKinds * kMaxFoldLevels) {
    const uint kind = item_index() / kMaxFoldLevels;
    const uint level = item_index() % kMaxFoldLevels;
    gates[kind][level] =
        gate_for(table, kind, level, fmin(best, fmax(as_float(least_floor), 1.0F)));
  }
  local_barrier();

  const uint groups =
      table->profile_lengths[0] + table->profile_lengths[1] + table->profile_lengths[2];
  for (uint index = group_index() % shape.parts * seats + seat; index < groups;
       index += shape.parts * seats) {
    const FoldHit group = group_at(series, table, index);
    Lift lift = {1 << kLiftBits, 1 << kLiftBits};
    Word own_hits;
    for (bool lifted = false;; lifted = true) {
      own_hits =
          fold_group(column, group, table->levels, gates[group.base_folds - kMinBaseFolds], lift);
      if (is_zero(own_hits) || lifted || !pulses.levels_profiles) break;
      lift = find_lift(&y, column, group, inverse_means + series, pulses.power_cap);
      if (is_zero((lift.low | lift.high) ^ 1 << kLiftBits)) break;
    }
    if (!is_zero(own_hits)) {
      list_hits(&screen, group, own_hits, hits, &counters[chunks.counter + 1], pulses.hit_capacity);
    }
  }
}
