// The Gaussian search, in three steps of falling numbers and rising cost.
// 1. The baseline's window slides along each bin's series, past a BaselineGate.
// 2. The positions that are left are dealt out afresh. Their heights give a closer bound.
// 3. What is still left is fitted.
// The second screen of the definition is left to float64.
//
// Margins: series_sum_interval, gaussian_height_interval, chi_square_interval, least_chi_square.
// Traffic: 4 B a sample read.
// Launch:  a group for a tile of 8 to 128 places of one job, with 26 KiB of local memory.

#include "gpu/seti/opencl/nominate.cl"

// One place's resampled series, in units of the spectrum's mean.
typedef struct {
  const GaussianGates* gates;
  __global const float* weights;  // By distance.
  __local const float* points;
  uint job;
  uint bin;
  float run;  // Spectra a point.
} Series;

typedef struct {
  float count;
  float sum;
  float squares;
} Moments;

INLINE void add_moment(Moments* moments, float value) {
  moments->sum += value;
  moments->squares += value * value;
}

// The sum of (y - level)^2.
INLINE float scatter(Moments moments, float level) {
  return moments.squares - 2 * level * moments.sum + moments.count * level * level;
}

INLINE float baseline_count(const GaussianGates* gates, uint position) {
  const uint reach = 2 * gates->half_width;
  return gates->points - min(position + reach + 1, gates->points) + max(position, reach) - reach;
}

// A tile holds the series of 2^bits places. Each has one spare value, to spread them over the
// banks.
typedef struct {
  __local float* values;
  uint bits;
  uint points;
} Tile;

INLINE __local float* series_in(Tile tile, uint column) {
  return tile.values + column * (tile.points + 1);
}

// A work-item sums four places of a point at a time. These are numbered by point, then place.
INLINE void store_quad(Tile tile, uint quad, float4 sums) {
  const uint column = 4 * low_bits(quad, tile.bits - 2);
  const uint point = quad >> (tile.bits - 2);
  if (point >= tile.points) return;
  series_in(tile, column)[point] = sums.x;
  series_in(tile, column + 1)[point] = sums.y;
  series_in(tile, column + 2)[point] = sums.z;
  series_in(tile, column + 3)[point] = sums.w;
}

// `powers` are at the work-item's places, with `row` from one spectrum to the next. This has a load
// in flight for each of its points.
INLINE void resample_short_runs(Tile tile, __global const float4* powers, uint row, uint run,
                                float scale) {
  enum { kQuads = kGaussianTileValues / 4 / GROUP_ITEMS };
  float4 sums[kQuads] = {0};
  for (uint spectrum = 0; spectrum < run; ++spectrum) {
#pragma unroll
    for (uint e = 0; e < kQuads; ++e) {
      const uint point = min((item_index() + e * GROUP_ITEMS) >> (tile.bits - 2), tile.points - 1);
      sums[e] += powers[(point * run + spectrum) * row];
    }
  }
#pragma unroll
  for (uint e = 0; e < kQuads; ++e)
    store_quad(tile, item_index() + e * GROUP_ITEMS, sums[e] * scale);
}

enum { kLongRun = 8 };

// Two levels of sums keep to kSumError.
INLINE void resample_long_runs(Tile tile, __global const float4* powers, uint row, uint run,
                               float scale) {
  for (uint quad = item_index(); quad < tile.points << (tile.bits - 2); quad += GROUP_ITEMS) {
    __global const float4* first = powers + (quad >> (tile.bits - 2)) * run * row;
    float4 sum = 0;
    for (uint done = 0; done < run; done += 128) {
      float4 part = 0;
      for (uint spectrum = done; spectrum < min(done + 128, run); spectrum += kLongRun) {
#pragma unroll
        for (uint e = 0; e < kLongRun; ++e) part += first[(spectrum + e) * row];
      }
      sum += part;
    }
    store_quad(tile, quad, sum * scale);
  }
}

// Step 3.
INLINE void fit(const Screen* screen, const Series* y, uint position) {
  const GaussianGates* gates = y->gates;
  float outer_sum = 0;
  float weighted_sum = 0;
  for (uint i = 0; i < gates->points; ++i) {
    const uint apart = abs_diff(i, position);
    if (apart > 2 * gates->half_width) outer_sum += y->points[i];
    if (apart <= gates->half_width) weighted_sum += y->points[i] * y->weights[apart];
  }
  const float baseline = outer_sum / baseline_count(gates, position);
  if (!(baseline > 0)) return;
  const float error = series_error(baseline, 1, fft_length(screen));
  const bool bounded = error < kMaxSeriesError;
  const float height = weighted_sum / (gates->weight_sum * baseline) - 1;
  const float most_height = gaussian_height_interval(height, error).high;
  if (bounded && most_height < gates->least_height) return;

  Moments data = {0, 0, 0};
  float chi_sum = 0;
  float null_sum = 0;
  float misfit = 0;
  for (uint i = 0; i < gates->points; ++i) {
    const float value = y->points[i] / baseline;
    const float model = height * y->weights[abs_diff(i, position)];
    const float weight = 1 / (1 + 2 * sqrt(fmax(model, 0.0F)));
    add_moment(&data, value);
    chi_sum += (value - 1 - model) * (value - 1 - model) * weight;
    null_sum += (value - 1) * (value - 1) * weight;
    misfit += (value - 1 - model) * (value - 1 - model);
  }
  if (least_chi_square(misfit / gates->points, height, data.sum, y->run, error) >
      gates->chi_square_threshold) {
    return;
  }
  Found gaussian = found_at(screen, kGaussian, y->job, y->bin, position);
  gaussian.value = interval(0, INFINITY);
  if (bounded) {
    const float scale = y->run / gates->points;
    const Interval chi = chi_square_interval(chi_sum * scale, data.squares * scale, error);
    const Interval null_chi = chi_square_interval(null_sum * scale, data.squares * scale, error);
    float least_null_chi = gates->least_null_chi_squares[0];
#pragma unroll
    for (uint step = 1; step < kChiSquareSteps; ++step) {
      if (chi.low >= 1 + step * kChiSquareStep)
        least_null_chi = gates->least_null_chi_squares[step];
    }
    if (chi.low > gates->chi_square_threshold || null_chi.high < least_null_chi) return;
    gaussian.may_be_reported = most_height >= gates->peak_power_threshold &&
                               null_chi.high >= gates->null_chi_square_threshold;
    gaussian.value = chi;
    gaussian.null_chi_square = null_chi;
  }
  if (gaussian.may_be_reported || gates->seek_best) nominate(screen, gaussian);
}

// How much of a squared residual the variance takes off, at least, up to `edge` from the position.
INLINE float relief(const Series* y, float height, uint edge) {
  return 1 - 1 / (1 + 2 * sqrt(fmax(height, 0.0F) * y->weights[min(edge, y->gates->points - 1)]));
}

// Step 2. Within half_width of the position, and again within twice that, the variance is at least
// what it is at the outer edge.
INLINE bool may_matter(const Screen* screen, const Series* y, Moments all, uint position) {
  const GaussianGates* gates = y->gates;
  const uint width = gates->half_width;
  Moments core = {2 * width + 1, 0, 0};
  add_moment(&core, y->points[position]);
  float weighted_sum = core.sum;
  Moments ring = {all.count - core.count - baseline_count(gates, position), 0, 0};
  for (uint apart = 1; apart <= width; ++apart) {
    const float before = y->points[position - apart];
    const float after = y->points[position + apart];
    add_moment(&core, before);
    add_moment(&core, after);
    weighted_sum += (before + after) * y->weights[apart];
    if (position >= width + apart) add_moment(&ring, y->points[position - width - apart]);
    if (position + width + apart < gates->points) {
      add_moment(&ring, y->points[position + width + apart]);
    }
  }
  const float outer_sum = all.sum - core.sum - ring.sum;
  const float baseline = outer_sum / (all.count - core.count - ring.count);
  const float error =
      series_error(baseline, 1, fft_length(screen)) + kWindowError * all.sum / outer_sum;
  if (!(error < kMaxSeriesError)) return true;
  const float height = weighted_sum / (gates->weight_sum * baseline) - 1;
  if (gaussian_height_interval(height, error).high < gates->least_height) return false;

  const float scale = y->run / (all.count * baseline * baseline);
  const float bound = scatter(all, baseline) - relief(y, height, width) * scatter(core, baseline) -
                      relief(y, height, 2 * width) * scatter(ring, baseline) +
                      4 * kSumError * (all.squares + all.count * baseline * baseline);
  return chi_square_interval(bound * scale, all.squares * scale, error).high >=
         gates->least_null_chi_squares[0];
}

// The first screen of the definition. Of the work-items that share a series, the leader nominates.
INLINE bool passes_first_screen(const Screen* screen, const Series* y, bool leads, Moments* all) {
  float largest = 0;
  for (uint first = 0; first < y->gates->points; first += 8) {
#pragma unroll
    for (uint i = 0; i < 8; ++i) {
      const float value = (y->points + first)[i];
      add_moment(all, value);
      largest = fmax(largest, value);
    }
  }
  const float mean = all->sum / all->count;
  const float error = series_error(mean, 1, fft_length(screen));
  if (!(error < kMaxSeriesError)) {
    if (leads) nominate(screen, found_at(screen, kWholePair, y->job, 0, 0));
    return false;
  }
  if (series_sum_interval(largest / mean, 1, error).high < y->gates->power_threshold) return false;
  if (leads && y->gates->seek_first_fit) {
    nominate(screen, found_at(screen, kGaussian, y->job, y->bin, UINT_MAX));
  }
  return true;
}

// Step 1, for the positions from `first` to before `end`. It lists `tag` + each that is left.
INLINE void slide_window(const Screen* screen, const Series* y, Moments all, uint first, uint end,
                         uint tag, __local ushort* list, __local uint* listed) {
  const GaussianGates* gates = y->gates;
  const BaselineGate gate =
      baseline_gate(sqrt(gates->least_null_chi_squares[0] / y->run), all.count, all.sum,
                    all.squares, series_error(all.sum / all.count, 1, fft_length(screen)));
  const uint reach = 2 * gates->half_width;
  float outer_sum = all.sum;
  float count = all.count;
  for (uint i = max(first, reach + 1) - reach - 1; i < min(first + reach, gates->points); ++i) {
    outer_sum -= y->points[i];
    --count;
  }
  enum { kAtOnce = 4 };
  for (; first < end; first += kAtOnce) {
    uint admitted = 0;
#pragma unroll
    for (uint e = 0; e < kAtOnce; ++e) {
      const uint leaving = first + e - reach - 1;  // Before the series' start, it wraps.
      const uint entering = first + e + reach;
      outer_sum += leaving < gates->points ? y->points[leaving] : 0;
      outer_sum -= entering < gates->points ? y->points[entering] : 0;
      count += (leaving < gates->points ? 1.0F : 0.0F) - (entering < gates->points ? 1.0F : 0.0F);
      admitted |= gate_admits(gate, count, outer_sum) ? 1U << e : 0;
    }
    for (uint position = first; admitted != 0 && position < end; ++position, admitted >>= 1) {
      if (admitted & 1) list[atomic_inc(listed)] = tag + position;
    }
  }
}

// `spectrum_mean` is the largest of this length.
KERNEL screen_gaussians(SCREEN_PARAMETERS, __global const float* restrict powers,
                        __global const float* restrict weights, GaussianGates gates,
                        float spectrum_mean, uint tile_bits) {
  __local float values[kGaussianTileValues + GROUP_ITEMS];
  __local Moments moments[GROUP_ITEMS];
  __local ushort list[kGaussianTileValues];
  __local uint listed;
  const Screen screen = SCREEN;
  const uint bits = batch.length_bits;
  const uint job = group_index() >> (bits - tile_bits);
  const uint first_place = low_bits(group_index() << tile_bits, bits);
  const uint run = (1U << (batch.sample_bits - bits)) / gates.points;
  if (item_index() == 0) listed = 0;
  const Tile tile = {values, tile_bits, gates.points};
  __global const float4* quads =
      (__global const float4*)(powers + (job << batch.sample_bits) + first_place) +
      low_bits(item_index(), tile_bits - 2);
  if (run < kLongRun) {
    resample_short_runs(tile, quads, fft_length(&screen) / 4, run, 1 / (spectrum_mean * run));
  } else {
    resample_long_runs(tile, quads, fft_length(&screen) / 4, run, 1 / (spectrum_mean * run));
  }
  local_barrier();

  // The work-items of a column share out its positions.
  const uint column = low_bits(item_index(), tile_bits);
  const uint share = item_index() >> tile_bits;
  Series y = {
      &gates, weights, series_in(tile, column), job, bin_stored_at(first_place + column, bits),
      run};
  Moments all = {gates.points, 0, 0};
  if (y.bin != 0 && passes_first_screen(&screen, &y, share == 0, &all)) {
    if (share == 0) moments[column] = all;
    const uint each =
        (((gates.end_position - gates.first_position) << tile_bits) - 1) / GROUP_ITEMS + 1;
    const uint first = gates.first_position + share * each;
    slide_window(&screen, &y, all, first, min(first + each, gates.end_position), column << 8, list,
                 &listed);
  }
  local_barrier();

  for (uint item = item_index(); item < listed; item += GROUP_ITEMS) {
    const uint owner = list[item] >> 8;
    const uint position = list[item] & 255;
    y.points = series_in(tile, owner);
    y.bin = bin_stored_at(first_place + owner, bits);
    if (may_matter(&screen, &y, moments[owner], position)) fit(&screen, &y, position);
  }
}
