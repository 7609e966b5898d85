// From samples to powers, with the searches that need only one spectrum: spikes, autocorrelations
// and the audit trace. There are three paths, which give the same answers.

#pragma once

#include "gpu/seti/cuda/batch.h"

namespace chirpgrid::cuda {

struct SpectraJob {
  Batch batch;
  const float2* samples;
  // 1 / each spectrum's mean power, or 0 for silence. By Parseval's theorem it is the same at every
  // chirp rate, so no kernel has to see a whole spectrum.
  const float* inverse_means;
  // Bit e of word spectrum * N / 32 + k is set if the trace term of bin k + e * N / 32 is negative.
  const uint32_t* trace_signs;
  bool spikes;
  float spike_threshold;
  float autocorrelation_threshold;
  float* powers;  // Null if no later search needs them.
};

void make_trace_signs(uint32_t* signs, uint32_t fft_length, uint32_t samples, cudaStream_t stream);

// One kernel, where a block holds whole spectra.
bool fits_one_pass(uint32_t fft_length, const BlockLimits& limits);
void run_one_pass(const SpectraJob& job, cudaStream_t stream);

// Two kernels with the half-done transforms between them, a float2 a sample.
inline constexpr uint32_t kFusedAutocorrelationLength = 131072;
bool fits_two_passes(uint32_t fft_length);
void run_first_pass(const SpectraJob& job, float2* middle, cudaStream_t stream);
// With `lags`, a float2 for two samples, it also starts the autocorrelation.
void run_second_pass(const SpectraJob& job, const float2* middle, float2* lags,
                     cudaStream_t stream);
void finish_fused_autocorrelation(const SpectraJob& job, const float2* lags, void* scratch,
                                  cudaStream_t stream);

// The plain path, for any length. cuFFT transforms `points` in place between each two of these.
void dechirp_for_cufft(const SpectraJob& job, float2* points, cudaStream_t stream);
void screen_cufft_spectra(const SpectraJob& job, const float2* points, cudaStream_t stream);
void reorder_powers_for_cufft(const SpectraJob& job, float2* points, cudaStream_t stream);
void screen_cufft_autocorrelation(const SpectraJob& job, const float2* points, cudaStream_t stream);

}  // namespace chirpgrid::cuda
