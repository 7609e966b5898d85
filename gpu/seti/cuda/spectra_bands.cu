// Long spectra from the bands of bands.h: de-chirp, transform, power, spikes and trace.
//
// A pair's chirp is that of the bands and a remainder d. At x samples from the middle, c, of a
// spectrum, the remainder's phase is d (c + x)^2: a constant, which no power shows, a frequency of
// 2 d c, and d x^2. The frequency's whole multiples of kShiftBins only renumber the bins.
//
// Traffic: 10 B a sample read through the caches, which the warps of a block share; up to 4 B
//          written for later searches.
// Launch:  a warp takes some bands of one spectrum of one pair, and keeps the remainder's phasors
//          in registers; grid (jobs / 4, runs of bands, spectra); 33 KiB of shared memory.

#include "gpu/seti/cuda/band_samples.cuh"
#include "gpu/seti/cuda/peaks.cuh"

namespace chirpgrid::cuda {
namespace {

constexpr int kKeptPoints = kBandBins / kWarp;

using BandPowers = float[kKeptPoints];

struct Remainder {
  uint32_t shift_bins;
  QuadraticPhase phase;  // By a lane's point less kBandPoints / 2.
};

__device__ Remainder find_remainder(uint64_t chirp, uint32_t fft_length, uint32_t spectrum) {
  const int bin_bits = __clz(static_cast<int>(fft_length)) + 33;  // A bin is 2^bin_bits.
  const uint64_t frequency = chirp * ((2 * spectrum + 1) * fft_length);
  const uint32_t shift_bins =
      (static_cast<uint32_t>(frequency >> bin_bits) + kShiftBins / 2) / kShiftBins * kShiftBins;
  const uint32_t step = fft_length / kBandLength;  // Samples for each of the band's.
  const uint64_t linear = (frequency - (uint64_t{shift_bins} << bin_bits)) * step;
  const uint64_t quadratic = chirp * (step * step);
  const int64_t time = band_time(kBandPoints / 2);
  return {shift_bins,
          {(linear + quadratic * time) * time, (linear + 2 * quadratic * time) * kWarp,
           quadratic * (kWarp * kWarp)}};
}

__device__ uint32_t trace_signs(const SpectraJob& job, Comb comb) {
  const auto word = [&](uint32_t index) {
    return __ldg(&job.trace_signs[index / kBandLength * kWarp + index % kWarp]);
  };
  return __funnelshift_r(word(comb.first), word(comb.index(kPointsPerThread)), comb.first / kWarp);
}

// Stores `count` powers at offset + index(e) in the arrays that are wanted.
template <class Index>
__device__ __forceinline__ void store_powers(const BandPowers& powers, uint32_t count, float* whole,
                                             uint16_t* packed, float inverse_mean, uint32_t offset,
                                             Index index) {
  if (whole != nullptr) {
    whole += offset;
#pragma unroll
    for (int e = 0; e < kKeptPoints; ++e) {
      if (e < count) whole[index(e)] = powers[e];
    }
  }
  if (packed != nullptr) {
    packed += offset;
#pragma unroll
    for (int e = 0; e < kKeptPoints; ++e) {
      if (e < count) packed[index(e)] = PackedPower::pack(powers[e], inverse_mean);
    }
  }
}

__global__ void __launch_bounds__(kBandJobsABlock* kWarp, 3)
    band_kernel(const __grid_constant__ SpectraJob job, Bands bands, uint16_t* packed,
                uint32_t run_length) {
  const Seat seat{threadIdx.x / kWarp, lane_index()};
  const uint32_t job_index = blockIdx.x * kBandJobsABlock + seat.column;
  if (job_index >= job.batch.job_count) return;
  const PairJob& pair = job.batch.jobs[job_index];
  const uint32_t fft_length = job.batch.fft_length;
  const uint32_t spectrum = blockIdx.z;
  const Remainder remainder = find_remainder(pair.chirp - bands.chirp, fft_length, spectrum);
  float2 phasors[kBandPoints];
#pragma unroll
  for (int e = 0; e < kBandPoints; ++e) phasors[e] = remainder.phase.phasor_at(e - kBandPoints / 2);
  const float scale = job.inverse_means[spectrum];
  const float gate = current_spike_gate(job);

  float trace = 0;
  const uint32_t end_band = min((blockIdx.y + 1) * run_length, band_count(fft_length));
#pragma unroll 1
  for (uint32_t band = blockIdx.y * run_length; band < end_band; ++band) {
    const float4* in =
        bands.samples + (spectrum * band_count(fft_length) + band) * kBandWords + lane_index();
    Points points;
    fold_band(points, [&](int e) {
      const float4 two = __ldg(&in[e / 2 * kWarp]);
      return times(e % 2 == 0 ? float2{two.x, two.y} : float2{two.z, two.w}, phasors[e]);
    });
    const uint32_t first_bin = (band * kBandBins - remainder.shift_bins) & (fft_length - 1);
    const Comb comb{spectrum * fft_length + ((first_bin + lane_index()) & (fft_length - 1)), kWarp,
                    fft_length - 1};
    const uint32_t signs = trace_signs(job, comb);
    __syncwarp();
    BandFft::transform<false>(points, seat, seat);

    BandPowers powers;
#pragma unroll
    for (int e = 0; e < kKeptPoints; ++e) powers[e] = power_of(points[e + kBandMargin / kWarp]);
    const uint32_t job_start = job_index * job.batch.samples();
    const uint32_t count = (fft_length - band * kBandBins) / kWarp;
    if (count >= kKeptPoints && first_bin > 0 && first_bin + kBandBins <= fft_length) {
      store_powers(powers, kKeptPoints, job.powers, packed, scale, job_start + comb.first,
                   [](int e) { return e * static_cast<int>(kWarp); });
    } else {
      // The last band is short, and one band wraps round to bin 0.
      store_powers(powers, count, job.powers, packed, scale, job_start,
                   [&](int e) { return comb.index(e); });
#pragma unroll
      for (int e = 0; e < kKeptPoints; ++e) {
        if (e >= count || (comb.index(e) & comb.wrap) == 0) powers[e] = 0;
      }
    }
    trace += screen_powers(job, pair, powers, scale, signs, gate, comb);
  }
  add_to_trace(job, pair, trace);
}

}  // namespace

void run_bands(const SpectraJob& job, const Bands& bands, uint16_t* packed, cudaStream_t stream) {
  // Longer runs make fewer phasors, but the warps of a block drift apart and share fewer loads.
  constexpr uint32_t kLongestRun = 7;
  const uint32_t count = band_count(job.batch.fft_length);
  const uint32_t runs = divide_up(count, kLongestRun);
  launch(band_kernel, {divide_up(job.batch.job_count, kBandJobsABlock), runs, job.batch.spectra},
         kBandJobsABlock * kWarp, kBandJobsABlock * BandFft::kColumnBytes, stream, job, bands,
         packed, divide_up(count, runs));
}

}  // namespace chirpgrid::cuda
