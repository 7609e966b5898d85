// From samples to powers, with the searches that need only one spectrum: spikes, autocorrelations
// and the audit trace. There are four paths, which give the same answers.

#pragma once

#include "gpu/seti/cuda/batch.h"

namespace chirpgrid::cuda {

struct SpectraJob {
  Batch batch;
  const float2* samples;
  // 1 / each spectrum's mean power, or 0 for silence. By Parseval's theorem it is the same at every
  // chirp rate, so no kernel has to see a whole spectrum.
  const float* inverse_means;
  // Cut into runs of R bins: bit e of word run * R / 32 + k is set if the trace term of the run's
  // bin k + e * R / 32 is negative. R is kBandLength for spectra made from bands, and otherwise N.
  const uint32_t* trace_signs;
  bool spikes;
  float spike_threshold;
  float autocorrelation_threshold;
  float* powers;  // Null if no later search needs them.
};

void make_trace_signs(uint32_t* signs, uint32_t run_length, uint32_t samples, cudaStream_t stream);

inline constexpr uint32_t kLongestTinyLength = 128;
void run_tiny_spectra(const SpectraJob& job, cudaStream_t stream);

// One kernel, where a block holds whole spectra.
inline constexpr uint32_t kLongestOnePassLength = 8192;
void run_one_pass(const SpectraJob& job, cudaStream_t stream);

// Long spectra, from bands that neighbouring chirp rates share: see bands.h.
struct Bands {
  float4* samples;
  uint64_t chirp;  // The band_chirp of every pair that uses them.
};
bool fits_bands(uint32_t fft_length);
size_t band_sample_count(uint32_t fft_length, uint32_t spectra);  // For Bands::samples.
inline constexpr size_t kSplitScratchPerSample = 4;
void split_into_bands(const SpectraJob& job, const Bands& bands, float2* scratch,
                      cudaStream_t stream);
inline constexpr uint32_t kBandJobsABlock = 4;
// It also stores the powers in `packed`, unless that is null.
void run_bands(const SpectraJob& job, const Bands& bands, uint16_t* packed, cudaStream_t stream);

// The autocorrelations of such powers, which it overwrites. `scratch` has kLagScratchBytes for each
// spectrum of the batch.
inline constexpr uint32_t kFusedAutocorrelationLength = 131072;
inline constexpr size_t kLagScratchBytes = 65 * 16;
void screen_packed_autocorrelations(const SpectraJob& job, uint16_t* packed, std::byte* scratch,
                                    cudaStream_t stream);

// The plain path, for any length. cuFFT transforms `points` in place between each two of these.
void dechirp_for_cufft(const SpectraJob& job, float2* points, cudaStream_t stream);
void screen_cufft_spectra(const SpectraJob& job, const float2* points, cudaStream_t stream);
void reorder_powers_for_cufft(const SpectraJob& job, float2* points, cudaStream_t stream);
void screen_cufft_autocorrelation(const SpectraJob& job, const float2* points, cudaStream_t stream);

}  // namespace chirpgrid::cuda
