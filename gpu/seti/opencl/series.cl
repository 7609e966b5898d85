// One chunk of one bin, read from the batch's powers.

#include "gpu/seti/opencl/nominate.cl"

// `spectrum_means` are the largest in each chunk. `inverse_means` are by series, and 0 for those
// that are not to be searched.
#define CHUNK_PARAMETERS                                                                     \
  SCREEN_PARAMETERS, ChunkJob chunks, __global const float *restrict powers,                 \
      __global const float *restrict spectrum_means, __global float *restrict inverse_means, \
      __global uint *counters
#define SERIES(index) series_at(&screen, chunks, powers, spectrum_means, index)

typedef struct {
  const Screen* screen;
  __global const float* first;
  uint job;
  uint chunk;
  uint start;  // In spectra.
  uint length;
  uint bin;
  float spectrum_mean;
} Series;

INLINE Series series_at(const Screen* screen, ChunkJob chunks, __global const float* powers,
                        __global const float* spectrum_means, uint index) {
  const uint bits = screen->batch.length_bits;
  const uint job = (index >> bits) / chunks.count;
  const uint chunk = (index >> bits) - job * chunks.count;
  const uint start = chunk + 1 == chunks.count ? chunks.last_start : chunk * chunks.stride;
  const uint place = low_bits(index, bits);
  const Series y = {screen,
                    powers + (job << screen->batch.sample_bits) + (start << bits) + place,
                    job,
                    chunk,
                    start,
                    chunks.length,
                    bin_stored_at(place, bits),
                    spectrum_means[chunk]};
  return y;
}

INLINE float power_at(const Series* y, uint i) {
  return y->first[i << y->screen->batch.length_bits];
}

INLINE float error_of(const Series* y, float mean) {
  return series_error(mean, y->spectrum_mean, fft_length(y->screen));
}

INLINE Spot spot_of(const Series* y) {
  return spot_of_spectra(y->screen->jobs[y->job].chirp, fft_length(y->screen), y->bin, y->start,
                         y->length);
}

INLINE Found found_in(const Series* y, uint type, Interval value) {
  Found found = found_at(y->screen, type, y->job, y->bin, y->chunk);
  found.value = value;
  return found;
}
