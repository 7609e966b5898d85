// The autocorrelation, which is a cosine transform of a spectrum's N powers P.
//
// It is taken from the Fourier transform of v = P[0], P[2], P[4], ..., P[5], P[3], P[1], with two
// neighbours of v packed in one complex value z (Makhoul's method). One kernel transforms the 16
// columns z[c + 16 u]. The other joins them in registers, unpacks the lags and finds the strongest.
// Margin:  autocorrelation_interval.
// Traffic: 4 B a sample read, and 4 B written and read between the kernels.

#include "gpu/opencl/block_fft.cl"
#include "gpu/seti/opencl/nominate.cl"

INLINE float reordered_power(__global const float* spectrum, uint index, uint bits) {
  const uint bin = 2 * index >> bits == 0 ? 2 * index : (2U << bits) - 1 - 2 * index;
  return spectrum[place_of_bin(bin, bits)];
}

INLINE float2 packed_powers(__global const float* spectrum, uint index, uint bits) {
  return (float2)(reordered_power(spectrum, 2 * index, bits),
                  reordered_power(spectrum, 2 * index + 1, bits));
}

// A column that is too long for a group is shared by several. Each adds up its stretches, turned so
// as to leave every second, fourth or eighth bin.
// Launch: a group for 4096 packed values.
KERNEL transform_lag_columns(SCREEN_PARAMETERS, __global const float* restrict powers,
                             __global const float* restrict inverse_means,
                             __global float2* restrict columns) {
  __local Exchanged memory[EXCHANGE_SIZE];
  const uint bits = batch.length_bits;
  const uint column_bits = bits - 5;
  const uint own_bits = min(column_bits, (uint)BLOCK_BITS);
  const uint share_bits = column_bits - own_bits;
  const uint values = batch.jobs << (batch.sample_bits - 1);
  const uint first = group_index() * BLOCK_POINTS + first_point(own_bits);
  const uint column = min(first, values - 1) >> column_bits;
  const uint share = low_bits(first >> own_bits, share_bits);
  const uint seat = low_bits(first, own_bits);
  const uint stride = 1U << (own_bits - POINT_BITS);
  const uint turns = share << (32 - column_bits);
  const float scale = inverse_means[low_bits(column / kLagColumns, batch.sample_bits - bits)];
  __global const float* spectrum = powers + (column / kLagColumns << bits);

  float2 points[POINTS];
  const uint index = column % kLagColumns + kLagColumns * seat;
#pragma unroll
  for (uint e = 0; e < POINTS; ++e) {
    points[e] = packed_powers(spectrum, index + kLagColumns * stride * e, bits) * scale;
  }
#if LONG_COLUMNS
  for (uint stretch = BLOCK_POINTS; stretch < 1U << column_bits; stretch += BLOCK_POINTS) {
    const float2 turn = phasor(turns * stretch) * scale;
#pragma unroll
    for (uint e = 0; e < POINTS; ++e) {
      points[e] +=
          times(packed_powers(spectrum, index + kLagColumns * (stretch + stride * e), bits), turn);
    }
  }
#endif
  transform_block(points, memory, own_bits, turns, LONG_COLUMNS, false);
  if (first >= values) return;
  __global float2* out = columns + (column << column_bits) + share + (seat << share_bits);
#pragma unroll
  for (uint e = 0; e < POINTS; ++e) out[e * stride << share_bits] = points[e];
}

// Some of a spectrum's lags.
typedef struct {
  float total;
  float largest;
  uint lag;
} LagSummary;

INLINE void merge_lags(LagSummary* summary, LagSummary other) {
  summary->total += other.total;
  if (other.largest > summary->largest) {
    summary->largest = other.largest;
    summary->lag = other.lag;
  }
}

// Lag 0 counts in the total, but is not searched.
INLINE void add_lag(LagSummary* summary, uint lag, float amplitude) {
  const LagSummary one = {amplitude * amplitude, lag != 0 ? amplitude * amplitude : 0, lag};
  merge_lags(summary, one);
}

// points[e] becomes the packed transform Z at row + e * rows.
INLINE void join_columns(float2* points, __global const float2* columns, uint row, uint bits) {
  const uint rows = 1U << (bits - 5);
#pragma unroll
  for (uint c = 0; c < kLagColumns; ++c) points[c] = columns[c * rows + (row & (rows - 1))];
  transform_points(points, 4, row << (33 - bits), true);
}

// A lag needs Z there and at N / 2 less it, which `mirror` holds backwards.
INLINE LagSummary unpack_lags(const float2* own, const float2* mirror, uint row, uint bits) {
  const uint turns = row << (30 - bits);
  const float2 first_even = phasor(turns);
  const float2 first_odd = phasor(5 * turns);
  LagSummary summary = {0, 0, 0};
#pragma unroll
  for (uint e = 0; e < kLagColumns; ++e) {
    const float2 even = times(first_even, phasor(e << 25));
    const float2 odd = times(first_odd, phasor(5 * e << 25));
    const float2 z = own[e];
    const float2 m = mirror[kLagColumns - 1 - e];
    add_lag(
        &summary, row + (e << (bits - 5)),
        even.x * (z.x + m.x) - even.y * (z.y - m.y) + odd.x * (z.y + m.y) + odd.y * (z.x - m.x));
  }
  return summary;
}

INLINE LagSummary lags_from_columns(__global const float2* columns, uint bits) {
  const uint rows = 1U << (bits - 5);
  LagSummary summary = {0, 0, 0};
  for (uint row = item_index(); row <= rows / 2; row += GROUP_ITEMS) {
    float2 low[kLagColumns];
    float2 high[kLagColumns];
    join_columns(low, columns, row, bits);
    join_columns(high, columns, rows - row, bits);
    merge_lags(&summary, unpack_lags(low, high, row, bits));
    if (row != 0 && row != rows / 2) merge_lags(&summary, unpack_lags(high, low, rows - row, bits));
  }
  return summary;
}

INLINE LagSummary lags_by_definition(__global const float* spectrum, float scale, uint bits) {
  LagSummary summary = {0, 0, 0};
  for (uint lag = item_index(); lag < 1U << (bits - 1); lag += GROUP_ITEMS) {
    LongSum sum = {0, 0};
    for (uint bin = 0; bin < 1U << bits; ++bin) {
      add_term(&sum, spectrum[bin] * phasor(lag * (2 * bin + 1) << (30 - bits)).x);
    }
    add_lag(&summary, lag, sum.total * scale);
  }
  return summary;
}

// Launch: a group for each spectrum of each job.
KERNEL screen_lags(SCREEN_PARAMETERS, __global const float* restrict powers,
                   __global const float* restrict inverse_means,
                   __global const float2* restrict columns, PeakJob lags) {
  __local LagSummary summaries[GROUP_ITEMS];
  const Screen screen = SCREEN;
  const uint bits = batch.length_bits;
  const uint spectrum = low_bits(group_index(), batch.sample_bits - bits);
  summaries[item_index()] =
      bits >= kLeastLagBits
          ? lags_from_columns(columns + (group_index() << (bits - 1)), bits)
          : lags_by_definition(powers + (group_index() << bits), inverse_means[spectrum], bits);
  local_barrier();
  if (item_index() != 0) return;

  LagSummary all = {0, 0, 0};
  for (uint item = GROUP_ITEMS; item-- > 0;) merge_lags(&all, summaries[item]);
  if (all.total == 0) return;
  Found peak = found_at(&screen, kAutocorrelation, group_index() >> (batch.sample_bits - bits),
                        max(all.lag, 1U), spectrum);
  peak.value = autocorrelation_interval(all.largest / all.total * (1U << bits), 1U << bits);
  peak.may_be_reported = peak.value.high >= lags.threshold;
  if (peak.value.high < fmin(lags.threshold, lags.known_best)) return;
  const float best = raise_best(&state->best_autocorrelation, peak.value.low);
  const Spot spot = spot_of_spectra(0, 1U << bits, 0, spectrum, 1);
  if (peak.value.high >= fmin(lags.threshold, best) &&
      contends_for_cell(&screen, kAutocorrelation, spot, peak.value, lags.threshold)) {
    nominate(&screen, peak);
  }
}
