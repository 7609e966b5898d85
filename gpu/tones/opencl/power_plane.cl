// A filterbank's plane: each value is a weighted sum of the groups of bins round its point.
// Traffic: 4 B written for each value, and a byte read for each bin, both coalesced.
// Launch:  a work-group for kSumGroupPoints values of a row. It first adds up its groups of bins,
//          which take kSumGroupPoints + 2 * reach floats of local memory.

#include "gpu/tones/opencl/planes.cl"

KERNEL make_power_plane(PlaneShape plane, PowerPlaneJob job, __global const uchar* restrict samples,
                        __global const float* restrict weights, __global float* restrict values,
                        __local float* groups) {
  __local int origin;
  const uint row = group_index() % plane.rows;
  const int first = group_index() / plane.rows * kSumGroupPoints;
  const uint halves = job.points_a_group - 1;
  if (item_index() == 0) origin = origin_of(plane, row);
  local_barrier();
  const int first_group = ((origin + first) >> halves) - job.reach;
  __global const uchar* bins = samples + row * job.bins;
  for (int i = item_index(); i < (kSumGroupPoints >> halves) + 2 * job.reach; i += GROUP_ITEMS) {
    const long low = (long)(first_group + i) * job.group_bins;
    const int end = clamp(low + job.group_bins, 0L, (long)job.bins);
    int sum = 0;
    for (int bin = clamp(low, 0L, (long)end); bin < end; ++bin) sum += bins[bin] - POWER_MEAN;
    groups[i] = sum;
  }
  local_barrier();

  enum { kOwnPoints = kSumGroupPoints / GROUP_ITEMS };
  const int taps = 2 * job.reach + 1;
  weights += job.first_weight + (item_index() & halves) * taps;
  float sums[kOwnPoints] = {0};
  for (int tap = 0; tap < taps; ++tap) {
#pragma unroll
    for (uint e = 0; e < kOwnPoints; ++e) {
      sums[e] += weights[tap] * groups[((item_index() + e * GROUP_ITEMS) >> halves) + tap];
    }
  }
#pragma unroll
  for (uint e = 0; e < kOwnPoints; ++e) {
    const int point = first + item_index() + e * GROUP_ITEMS;
    if (point < job.width) values[row * plane.stride + point] = sums[e];
  }
}
