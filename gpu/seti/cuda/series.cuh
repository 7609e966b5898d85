#pragma once

#include "gpu/seti/cuda/chunks.h"
#include "gpu/seti/cuda/device.cuh"
#include "gpu/seti/margins.h"

namespace chirpgrid::cuda {

// One chunk of one bin, read from the batch's powers.
class ChunkSeries {
 public:
  __device__ ChunkSeries(const ChunkJob& job, uint32_t series)
      : job_(job),
        bin_(series & (job.batch.fft_length - 1)),
        chunk_(series / job.batch.fft_length % job.chunks.count),
        job_index_(series / job.batch.fft_length / job.chunks.count),
        first_(job.powers + job_index_ * job.batch.samples() +
               job.chunks.start(chunk_) * job.batch.fft_length + bin_) {}

  __device__ float operator[](uint32_t i) const {
    return __ldg(&first_[i * job_.batch.fft_length]);
  }
  [[nodiscard]] __device__ const float* first() const { return first_; }
  [[nodiscard]] __device__ uint32_t bin() const { return bin_; }
  [[nodiscard]] __device__ bool silent() const { return job_.spectrum_means[chunk_] == 0; }

  [[nodiscard]] __device__ float error(float mean) const {
    return series_error(mean, job_.spectrum_means[chunk_], job_.batch.margin_length);
  }

  [[nodiscard]] __device__ float* cell_floor(Nomination::Type type) const {
    return cuda::cell_floor(
        job_.batch.output, type,
        spot_of_spectra(job_.batch.jobs[job_index_].chirp, job_.batch.fft_length, bin_,
                        job_.chunks.start(chunk_), job_.chunks.length));
  }

  __device__ void nominate(Nomination::Type type, bool may_be_reported, Interval value = {},
                           Period period = {}) const {
    cuda::nominate(job_.batch.output, {type, may_be_reported, job_.batch.jobs[job_index_].pair,
                                       bin_, chunk_, period, value.low, value.high});
  }

 private:
  const ChunkJob& job_;
  uint32_t bin_;
  uint32_t chunk_;
  uint32_t job_index_;
  const float* first_;
};

template <class T>
__device__ void append(const DeviceList<T>& list, const T& item, const RangeOutput& output) {
  const uint32_t index = atomicAdd(list.count, 1);
  if (index < list.capacity) {
    list.items[index] = item;
  } else {
    output.state->lost_work = 1;
  }
}

}  // namespace chirpgrid::cuda
