// From samples to powers, with the searches that need only those of one spectrum: spikes and the
// audit trace.
//
// Lengths to 4096 take one kernel, which de-chirps, transforms and screens. Longer ones first have
// their columns de-chirped and transformed in registers, as fft_shape.h says.
// Traffic: 8 B a sample read from the cache, where the samples stay; for long spectra, 8 B written
//          and read between the kernels; 4 B written for later searches.
// Launch:  a group for 4096 samples of one job, with 17 or 33 KiB of local memory.

#include "gpu/opencl/fft_passes.cl"
#include "gpu/seti/opencl/nominate.cl"

INLINE uint job_of_group(const Screen* screen) {
  return group_index() >> (screen->batch.sample_bits - BLOCK_BITS);
}

// Turns point e, which is sample first + e * stride, by chirp * sample^2. The phase reaches a
// million turns, so it is kept in fixed point: 64 bits for the middle point, 32 from there on.
INLINE void dechirp(float2* points, ulong chirp, uint first, uint stride) {
  const uint middle = first + POINTS / 2 * stride;
  const ulong slope = chirp * middle;
  const uint at_middle = rounded_turns(slope * middle);
  const uint linear = rounded_turns(slope * (2 * stride));
  const uint quadratic = rounded_turns(chirp * (stride * stride));
#pragma unroll
  for (int e = 0; e < POINTS; ++e) {
    const uint d = e - POINTS / 2;
    points[e] = times(points[e], phasor(at_middle + linear * d + quadratic * (d * d)));
  }
}

// `power` is in units of its spectrum's mean, and `index` is spectrum * fft_length + bin.
INLINE float trace_term(float power, uint index) {
  const float term = fmin(power, kTracePowerCap);
  return trace_term_is_negative(index) ? -term : term;
}

// For the whole group, once `total` is 0. Sums are whole numbers of 1 / `trace_unit`, so that they
// do not depend on the order of adding, and wrap as the trace's byte does.
INLINE void add_to_trace(const Screen* screen, __global uint* trace_sums, __local uint* total,
                         float sum, float trace_unit) {
  atomic_add(total, convert_int_rte(sum * trace_unit));
  local_barrier();
  if (item_index() == 0) {
    atomic_add(&trace_sums[screen->jobs[job_of_group(screen)].trace_slot], *total);
  }
}

// What a spike must exceed to be worth a look, given a work-item's largest power.
INLINE float gate_for_spikes(const Screen* screen, PeakJob spikes, float largest) {
  const float low = spike_interval(largest, fft_length(screen)).low;
  const float best = low > spikes.known_best
                         ? fmax(raise_best(&screen->state->best_spike, low), low)
                         : spikes.known_best;
  return spike_gate(fmin(spikes.threshold, best), fft_length(screen));
}

INLINE bool may_be_spike(const Screen* screen, PeakJob spikes, float power) {
  return power > spike_gate(fmin(spikes.threshold, spikes.known_best), fft_length(screen));
}

// Every bin that may pass the threshold is nominated, not only a spectrum's strongest, so that any
// reporting rule can choose among them. Margin: spike_interval.
INLINE void nominate_spike(const Screen* screen, PeakJob spikes, float power, uint index) {
  const uint job = job_of_group(screen);
  const uint bits = screen->batch.length_bits;
  Found spike = found_at(screen, kSpike, job, low_bits(index, bits), index >> bits);
  spike.value = spike_interval(power, 1U << bits);
  spike.may_be_reported = spike.value.high >= spikes.threshold;
  const Spot spot =
      spot_of_spectra(screen->jobs[job].chirp, 1U << bits, spike.bin, spike.position, 1);
  if (contends_for_cell(screen, kSpike, spot, spike.value, spikes.threshold)) {
    nominate(screen, spike);
  }
}

// Indexing `powers` in a loop would move them out of registers for every work-item. So the few that
// come here copy them to `spare`.
INLINE void nominate_spikes(const Screen* screen, PeakJob spikes, const float* powers,
                            float largest, uint first, uint stride, __local float* spare) {
#pragma unroll
  for (uint e = 0; e < POINTS; ++e) spare[e * GROUP_ITEMS + item_index()] = powers[e];
  const float gate = gate_for_spikes(screen, spikes, largest);
#pragma unroll 1
  for (uint e = 0; e < POINTS; ++e) {
    const float power = spare[e * GROUP_ITEMS + item_index()];
    if (power > gate) nominate_spike(screen, spikes, power, first + e * stride);
  }
}

KERNEL dechirp_columns(SCREEN_PARAMETERS, __global const float2* restrict samples,
                       __global float2* restrict rows) {
  const Screen screen = SCREEN;
  const uint first = first_of_column(batch.length_bits);
  const uint sample = low_bits(first, batch.sample_bits);
  const uint stride = fft_length(&screen) / POINTS;
  float2 points[POINTS];
  load_points(points, samples + sample, stride);
  dechirp(points, screen.jobs[job_of_group(&screen)].chirp, sample, stride);
  transform_points(points, POINT_BITS, 0, false);
  store_points(points, rows + first, stride);
}

// `in` is the samples, or for long spectra the rows. `inverse_means` are 1 / each spectrum's mean
// power, or 0 for silence. `powers` is written only if `keeps_powers`.
KERNEL screen_spectra(SCREEN_PARAMETERS, __global const float2* restrict in,
                      __global const float* restrict inverse_means, __global float* restrict powers,
                      uint keeps_powers, PeakJob spikes, __global uint* trace_sums,
                      float trace_unit) {
  __local Exchanged memory[EXCHANGE_SIZE];
  __local uint trace_total;
  const Screen screen = SCREEN;
  const uint bits = batch.length_bits;
  const uint first = first_of_row(bits);
  const uint sample = low_bits(first, batch.sample_bits);
  const uint stride = 1U << (row_length_bits(bits) - POINT_BITS);
  const bool is_long = column_passes(bits) > 0;
  const float scale = inverse_means[sample >> bits];
  if (item_index() == 0) trace_total = 0;

  float2 points[POINTS];
  load_points(points, in + (is_long ? first : sample), stride);
  if (!is_long) dechirp(points, screen.jobs[job_of_group(&screen)].chirp, sample, stride);
  const uint first_bin = transform_row(points, memory, bits);

  float own[POINTS];
#pragma unroll
  for (uint e = 0; e < POINTS; ++e) own[e] = power_of(points[e]);
  if (keeps_powers) {
    __global float* out = powers + first;
#pragma unroll
    for (uint e = 0; e < POINTS; ++e) out[e * stride] = own[e];
  }
  if (first_bin == 0) own[0] = 0;
  const uint index = (sample >> bits << bits) + first_bin;
  const uint bin_stride = fft_length(&screen) / POINTS;
  float largest = 0;
  float sum = 0;
#pragma unroll
  for (uint e = 0; e < POINTS; ++e) {
    own[e] *= scale;
    largest = fmax(largest, own[e]);
    sum += trace_term(own[e], index + e * bin_stride);
  }
  add_to_trace(&screen, trace_sums, &trace_total, sum, trace_unit);  // Its barrier frees `memory`.
  if (may_be_spike(&screen, spikes, largest)) {
    nominate_spikes(&screen, spikes, own, largest, index, bin_stride, (__local float*)memory);
  }
}

// The same for spectra of under 32 bins, which have few pairs. Each bin is summed by itself.
KERNEL screen_shortest_spectra(SCREEN_PARAMETERS, __global const float2* restrict samples,
                               __global const float* restrict inverse_means,
                               __global float* restrict powers, uint keeps_powers, PeakJob spikes,
                               __global uint* trace_sums, float trace_unit) {
  __local float2 dechirped[BLOCK_POINTS / 2];
  __local float2 roots[POINTS];
  __local uint trace_total;
  const Screen screen = SCREEN;
  const uint bits = batch.length_bits;
  const ulong chirp = screen.jobs[job_of_group(&screen)].chirp;
  if (item_index() == 0) trace_total = 0;
  if (item_index() < fft_length(&screen)) roots[item_index()] = phasor(item_index() << (32 - bits));
  float sum = 0;
  for (uint turn = 0; turn < 2; ++turn) {
    const uint first = (2 * group_index() + turn) * (BLOCK_POINTS / 2);
    local_barrier();
    for (uint i = item_index(); i < BLOCK_POINTS / 2; i += GROUP_ITEMS) {
      const uint n = low_bits(first + i, batch.sample_bits);
      dechirped[i] = times(samples[n], phasor(rounded_turns(chirp * n * n)));
    }
    local_barrier();
    for (uint i = item_index(); i < BLOCK_POINTS / 2; i += GROUP_ITEMS) {
      const uint bin = low_bits(i, bits);
      float2 amplitude = 0;
      for (uint j = 0; j < fft_length(&screen); ++j) {
        amplitude += times(dechirped[i - bin + j], roots[low_bits(j * bin, bits)]);
      }
      if (keeps_powers) powers[first + i] = power_of(amplitude);
      const uint index = low_bits(first + i, batch.sample_bits);
      const float power = bin == 0 ? 0 : power_of(amplitude) * inverse_means[index >> bits];
      sum += trace_term(power, index);
      if (may_be_spike(&screen, spikes, power) && power > gate_for_spikes(&screen, spikes, power)) {
        nominate_spike(&screen, spikes, power, index);
      }
    }
  }
  add_to_trace(&screen, trace_sums, &trace_total, sum, trace_unit);
}
