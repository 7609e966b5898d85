// The fine pulse search: the periods that the coarse kernel listed, folded again in float32. A
// work-item takes one period, and walks its trees as that kernel does.
// Margin:  fold_height_interval, and the bounds of the thresholds.
// Traffic: the chunk's powers once a period, a whole row apart. In noise, hits are few.
// Launch:  any number of groups.

#include "gpu/seti/opencl/series.cl"

enum { kMostRows = 5, kStraightLevel = 2 };

typedef struct {
  const Series* y;
  uint base_folds;
  uint length;  // Of the profile of level 0.
  uint row_starts[kMostRows];
  float cap;
} Period;

INLINE uint second_half(const Period* period, uint level) {
  return (period->length >> (level - 1)) - (period->length >> level);
}

// The extra root has values past the end of their profiles, which are none of the fold's.
INLINE float noted(const Period* period, float* peaks, uint level, uint index, float sum) {
  if (index < period->length >> level) peaks[level] = fmax(peaks[level], sum);
  return sum;
}

INLINE float level_0(const Period* period, float* peaks, uint index) {
  float sum = 0;
#pragma unroll
  for (uint row = 0; row < kMostRows; ++row) {
    const uint place = min(index + period->row_starts[row], period->y->length - 1);
    sum += row < period->base_folds ? fmin(power_at(period->y, place), period->cap) : 0;
  }
  return noted(period, peaks, 0, index, sum);
}

INLINE float level_1(const Period* period, float* peaks, uint index) {
  const float first = level_0(period, peaks, index);
  return noted(period, peaks, 1, index,
               first + level_0(period, peaks, index + second_half(period, 1)));
}

INLINE float level_2(const Period* period, float* peaks, uint index) {
  const float first = level_1(period, peaks, index);
  return noted(period, peaks, 2, index,
               first + level_1(period, peaks, index + second_half(period, 2)));
}

INLINE void find_peaks(const Period* period, uint levels, float* peaks) {
  const uint top = max(levels - 1, (uint)kStraightLevel);
  float waiting[kMaxFoldLevels];
  for (uint root = 0; root <= period->length >> top; ++root) {
    uint index = root;
    for (uint node = 0; node < 1U << (top - kStraightLevel); ++node) {
      float sum = level_2(period, peaks, index);
      for (uint level = kStraightLevel + 1; level <= top; ++level) {
        if ((node >> (level - kStraightLevel - 1) & 1) == 0) {
          waiting[level] = sum;
          index += second_half(period, level);
          break;
        }
        index -= second_half(period, level);
        sum = noted(period, peaks, level, index, sum + waiting[level]);
      }
    }
  }
}

INLINE Interval find_baseline(const Period* period, float scale, float error) {
  LongSum total = {0, 0};
#pragma unroll 4
  for (uint i = 0; i < period->length; ++i) {
    float part = 0;
#pragma unroll
    for (uint row = 0; row < kMostRows; ++row) {
      const float power = power_at(period->y, i + period->row_starts[row]);
      part += row < period->base_folds ? fmin(power, period->cap) : 0;
    }
    add_term(&total, part);
  }
  return profile_baseline_interval(total.total * scale, period->base_folds * period->length,
                                   period->y->length, error);
}

INLINE void raise_interval(Interval* largest, float low, float high) {
  *largest = interval(fmax(largest->low, low), fmax(largest->high, high));
}

// `scale` is 1 / the series' mean. `best_excess` is a lower bound on its largest (height -
// threshold) / samples summed.
INLINE void refold(const Series* y, PulseJob pulses, __global const FoldTable* table,
                   uint base_folds, uint steps, float scale, __global float* best_excess) {
  Period period = {y, base_folds, steps / (base_folds - 1), {0}, pulses.power_cap / scale};
#pragma unroll
  for (uint row = 0; row < kMostRows; ++row) {
    period.row_starts[row] = fold_row_start(base_folds, steps, min(row, base_folds - 1));
  }
  float peaks[kMaxFoldLevels] = {0};
  find_peaks(&period, table->levels, peaks);
  const float error = error_of(y, 1 / scale);
  const Interval baseline =
      pulses.levels_profiles ? find_baseline(&period, scale, error) : interval(1, 1);

  const uint kind = base_folds - kMinBaseFolds;
  Interval score = interval(-INFINITY, -INFINITY);
  Interval excess = score;
  for (uint level = 0; level < table->levels; ++level) {
    const float n = base_folds << level;
    const Interval threshold = threshold_on(table->lines[kind][level], period.length >> level,
                                            table->shortest_profile[kind] >> level);
    const Interval height = fold_height_interval(peaks[level] * scale, n, error, baseline);
    raise_interval(&score,
                   (height.low - n) / ((height.low > n ? threshold.high : threshold.low) - n),
                   (height.high - n) / ((height.high > n ? threshold.low : threshold.high) - n));
    raise_interval(&excess, (height.low - threshold.high) / n, (height.high - threshold.low) / n);
  }
  if (!contends_for_cell(y->screen, kPulse, spot_of(y), score, 1)) return;
  if (pulses.ranks_folds_by_score) excess = interval(score.low - 1, score.high - 1);

  // One strong burst passes at every period, but a chunk reports only the fold with most excess.
  Found pulse = found_in(y, kPulse, score);
  pulse.may_be_reported = excess.high >= 0 && excess.high >= raise_best(best_excess, excess.low);
  pulse.base_folds = base_folds;
  pulse.steps = steps;
  const bool may_be_best = score.high >= raise_best(&y->screen->state->best_pulse, score.low);
  if (pulse.may_be_reported || may_be_best) nominate(y->screen, pulse);
}

KERNEL fold_finely(CHUNK_PARAMETERS, PulseJob pulses, __global const FoldTable* restrict table,
                   __global const FoldHit* restrict hits, __global float* best_excesses,
                   uint first_hit, uint end_hit) {
  enum { kMostPeriods = kMostRows - 1 };
  const Screen screen = SCREEN;
  const uint listed = counters[chunks.counter + 1];
  if (listed > pulses.hit_capacity) return;  // The range will be screened again.
  for (uint item = first_hit * kMostPeriods + global_index();
       item < min(listed, end_hit) * kMostPeriods; item += get_global_size(0)) {
    const FoldHit hit = hits[item / kMostPeriods];
    const uint steps = hit.profile_length * (hit.base_folds - 1) + item % kMostPeriods;
    const float scale = inverse_means[hit.series];
    if (item % kMostPeriods + 1 < hit.base_folds && scale != 0 &&
        steps >= shortest_steps(chunks.length, hit.base_folds) &&
        steps <= longest_steps(chunks.length, hit.base_folds)) {
      const Series y = SERIES(hit.series);
      refold(&y, pulses, table, hit.base_folds, steps, scale, &best_excesses[hit.series]);
    }
  }
}
