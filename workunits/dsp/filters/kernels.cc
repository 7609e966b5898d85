#include "workunits/dsp/filters/kernels.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "workunits/dsp/filters/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::split::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kMaxKernelLanes>;
using Vector = hn::Vec<Floats>;

void separate(std::span<const std::complex<float>> values, float* real, float* imag) {
  const Floats d;
  size_t i = 0;
  for (; i + Lanes(d) <= values.size(); i += Lanes(d)) {
    Vector reals;
    Vector imags;
    LoadInterleaved2(d, reinterpret_cast<const float*>(&values[i]), reals, imags);
    StoreU(reals, d, real + i);
    StoreU(imags, d, imag + i);
  }
  for (; i < values.size(); ++i) {
    real[i] = values[i].real();
    imag[i] = values[i].imag();
  }
}

// GCC would load it again for each use, which costs double where it lies across two cache lines.
HWY_INLINE Vector loaded_once(const float* from) {
  Vector value = LoadU(Floats(), from);
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  asm("" : "+v"(value.raw));
#endif
  return value;
}

struct Rows {
  ptrdiff_t first;
  ptrdiff_t end;
};

// Frames share the samples and not the taps, since taps are real and so half the traffic. It also
// keeps a sample's column at its index modulo the channels, so no phase needs turning afterwards.
void fold_rows(const FrameFold job, Rows rows, Rows to_fetch) {
  const Floats d;
  for (ptrdiff_t column = 0; column < job.columns; column += Lanes(d)) {
    const auto out = [&](int frame) { return job.out + 2 * frame * job.stride + column; };
    for (ptrdiff_t i = 2 * to_fetch.first; i < 2 * to_fetch.end; ++i) {
      __builtin_prefetch(job.in + i * job.stride + column, 0, 2);
    }
    std::array<Vector, kFoldedFrames> real_sums;
    std::array<Vector, kFoldedFrames> imag_sums;
    for (int frame = 0; frame < kFoldedFrames; ++frame) {
      real_sums[frame] = rows.first > 0 ? LoadU(d, out(frame)) : Zero(d);
      imag_sums[frame] = rows.first > 0 ? LoadU(d, out(frame) + job.stride) : Zero(d);
    }
    for (ptrdiff_t row = rows.first; row < rows.end; ++row) {
      const Vector real = Load(d, job.in + 2 * row * job.stride + column);
      const Vector imag = Load(d, job.in + (2 * row + 1) * job.stride + column);
      const float* row_taps = job.taps + row * job.columns + column;
      for (int frame = 0; frame < kFoldedFrames; ++frame) {
        const Vector taps = loaded_once(row_taps - frame * job.decimation);
        real_sums[frame] = MulAdd(real, taps, real_sums[frame]);
        imag_sums[frame] = MulAdd(imag, taps, imag_sums[frame]);
      }
    }
    for (int frame = 0; frame < kFoldedFrames; ++frame) {
      StoreU(real_sums[frame], d, out(frame));
      StoreU(imag_sums[frame], d, out(frame) + job.stride);
    }
  }
}

// Long rows lie in pages of their own, and prefetchers follow only a few dozen streams. So the rows
// go in several passes, which also share out the fetching of those that the next frames need.
void fold(const FrameFold& job) {
  const ptrdiff_t at_once = job.columns < 250 ? job.rows : job.columns < 1000 ? 9 : 6;
  const ptrdiff_t passes = (job.rows + at_once - 1) / at_once;
  const auto share = [passes](ptrdiff_t first, ptrdiff_t rows, ptrdiff_t pass) {
    return Rows{first + pass * rows / passes, first + (pass + 1) * rows / passes};
  };
  const ptrdiff_t later = std::min<ptrdiff_t>(job.rows_after, kFoldedFrames);
  for (ptrdiff_t pass = 0; pass < passes; ++pass) {
    fold_rows(job, share(0, job.rows, pass), share(job.rows, later, pass));
  }
}

void to_bytes(std::span<const float> values, const std::array<float, 4> pattern, int8_t* out) {
  const Floats d;
  const hn::Rebind<int8_t, Floats> bytes;
  std::array<float, kMaxKernelLanes> gains{};
  for (size_t i = 0; i < gains.size(); ++i) gains[i] = pattern[i % pattern.size()];
  for (size_t i = 0; i < values.size(); i += Lanes(d)) {
    const Vector value = Mul(LoadU(d, &values[i]), LoadU(d, &gains[i % gains.size()]));
    StoreU(DemoteTo(bytes, NearestInt(value)), bytes, out + i);
  }
}

}  // namespace chirpgrid::split::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chirpgrid::split {

HWY_EXPORT(separate);
HWY_EXPORT(fold);
HWY_EXPORT(to_bytes);

void separate_parts(std::span<const std::complex<float>> values, float* real, float* imag) {
  HWY_DYNAMIC_DISPATCH(separate)(values, real, imag);
}

void fold_frames(const FrameFold& job) { HWY_DYNAMIC_DISPATCH(fold)(job); }

void round_to_bytes(std::span<const float> values, std::array<float, 4> gains, int8_t* out) {
  HWY_DYNAMIC_DISPATCH(to_bytes)(values, gains, out);
}

}  // namespace chirpgrid::split
#endif
