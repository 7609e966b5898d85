// The planes of voltages. Whole spectra are de-chirped at a trial's rate, between two long
// transforms, and cut into tiles. Each of the trial's planes then takes two transforms of each
// tile. Every transform has a positive exponent, so a series in time is kept as its conjugate,
// whose transform is the conjugate of the bins.
// Traffic: for a plane, 8 B read for each bin, mostly from the cache, and 8 B written.

#include "gpu/opencl/fft_passes.cl"
#include "gpu/tones/opencl/planes.cl"

enum {
  kTileBits = 10,
  kTileBins = 1 << kTileBits,
  kTileItems = kTileBins / POINTS,
  kTileStepBins = kTileBins - 2 * TILE_GUARD_BINS,
};

// Spectra past the job's last are left silent. Launch: a work-item for each value.
KERNEL unpack_spectra(CoarseJob job, __global const char2* restrict samples, int bins, float scale,
                      __global float2* restrict work) {
  const uint spectrum = global_index() >> job.length_bits;
  const int bin = (int)low_bits(global_index(), job.length_bits) - job.pad_bins;
  const bool inside = bin >= 0 && bin < bins && spectrum < job.spectra;
  work[global_index()] =
      inside ? convert_float2(samples[(job.first_spectrum + spectrum) * bins + bin]) * scale : 0;
}

// The phase is chirp * (time - 1/2)^2 / 2 turns. The length is a power of two, so in fixed point
// that is exact. Launch: a work-item for each value.
KERNEL dechirp_series(CoarseJob job, int chirp_bins, __global float2* work) {
  const long from_middle =
      (long)low_bits(global_index(), job.length_bits) - (1 << (job.length_bits - 1));
  const ulong turns = (ulong)(from_middle * from_middle) * (ulong)(long)chirp_bins
                      << (63 - 2 * job.length_bits);
  work[global_index()] = times(conjugate(work[global_index()]), phasor(rounded_turns(turns)));
}

// Launch: kTileItems work-items for each tile of the job's spectra.
KERNEL cut_tiles(CoarseJob job, PlaneShape plane, TileLayout layout,
                 __global const float2* restrict work, __global float2* restrict tiles) {
  __local Exchanged memory[EXCHANGE_SIZE];
  const uint seat = item_index() % kTileItems;
  const uint tile = global_index() / kTileItems % layout.tiles_a_row;
  const uint spectrum = global_index() / kTileItems / layout.tiles_a_row;
  const int first = origin_of(plane, (job.first_spectrum + spectrum) / layout.polarisations) / 2 +
                    (int)(tile * kTileStepBins + seat) - TILE_GUARD_BINS + job.pad_bins;
  float2 points[POINTS];
#pragma unroll
  for (uint e = 0; e < POINTS; ++e) {
    const uint index = first + e * kTileItems;
    const bool inside = index >> job.length_bits == 0 && spectrum < job.spectra;
    points[e] = inside ? conjugate(work[(spectrum << job.length_bits) + index]) : 0;
  }
  transform_block(points, memory, kTileBits, 0, false, true);
  if (spectrum >= job.spectra) return;
  const uint stored = (job.first_spectrum + spectrum) * layout.tiles_a_row + tile;
  store_points(points, tiles + stored * kTileBins + seat, kTileItems);
}

// It adds one polarisation to the planes, which the first starts. `phasors` are tile_phasors.
// Launch: kTileItems work-items for the whole bins of a tile, and as many for its half bins; then
//         by fan, tile and row.
KERNEL make_voltage_planes(PlaneShape plane, TileLayout layout, uint polarisation, uint fans,
                           __global const float2* restrict tiles,
                           __global const float2* restrict phasors, uint first_phasor,
                           __global float* restrict planes) {
  __local Exchanged memory[EXCHANGE_SIZE];
  const uint seat = item_index() % kTileItems;
  const uint table = global_index() / kTileItems % (2 * fans);
  const uint tile_of_all = global_index() / kTileItems / (2 * fans);
  const uint tile = tile_of_all % layout.tiles_a_row;
  const uint row = tile_of_all / layout.tiles_a_row;
  const uint spectrum = min(row, (uint)plane.rows - 1) * layout.polarisations + polarisation;
  __global const float2* series = tiles + (spectrum * layout.tiles_a_row + tile) * kTileBins + seat;
  phasors += first_phasor + table * kTileBins + seat;
  float2 points[POINTS];
#pragma unroll
  for (uint e = 0; e < POINTS; ++e) {
    points[e] = conjugate(times(series[e * kTileItems], phasors[e * kTileItems]));
  }
  transform_block(points, memory, kTileBits, 0, false, true);
  if (row >= plane.rows) return;
  __global float* values =
      planes + (table / 2 * plane.rows + row) * plane.stride + tile * 2 * kTileStepBins + table % 2;
#pragma unroll
  for (uint e = 0; e < POINTS; ++e) {
    const int bin = (int)(seat + e * kTileItems) - TILE_GUARD_BINS;
    if (bin < 0 || bin >= kTileStepBins) continue;
    values[2 * bin] = power_of(points[e]) + (polarisation > 0 ? values[2 * bin] : 0);
  }
}
