// BlockFilter's inner loops. Each group of a vector belongs to its own block.

#if defined(CHIRPGRID_BLOCK_FILTER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CHIRPGRID_BLOCK_FILTER_INL_H
#undef CHIRPGRID_BLOCK_FILTER_INL_H
#else
#define CHIRPGRID_BLOCK_FILTER_INL_H
#endif

#include <cmath>

#include "workunits/dsp/filters/block_filter.h"
#include "workunits/dsp/filters/group_vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::split::HWY_NAMESPACE {

// The first pass cuts a block into eight parts, of which the margins are the first and the last.
inline constexpr size_t kPartGroups = BlockFilter::kGroups / 8;
inline constexpr size_t kPartSamples = kPartGroups * kGroupLanes;
static_assert(kPartGroups == size_t{8} * 8 && kPartSamples == BlockFilter::kMargin);
// One more, or the parts would all compete for the same sets of the cache.
inline constexpr size_t kPartStride = kPartGroups + 1;
static_assert(kWidth * 8 * kPartStride <= BlockFilter::kWorkGroups);
inline constexpr size_t kToLastBlock = (kWidth - 1) * BlockFilter::kBlockYield;

inline void unpack_and_first_pass(const Pass& pass, const Packet* packets, const float* scales,
                                  Wide* values) {
  const std::complex<float>* twiddles = pass.twiddles.data();
  for (size_t j = 0; j < kPartGroups; ++j) {
    std::array<Wide, 8> x;
    const float* scale = scales + j * kGroupLanes / BlockFilter::kScaleRun;
    const Packet* packet = packets + j * kGroupLanes / kPacketFrames;
    const size_t within = j * kGroupLanes % kPacketFrames * 2;
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) {
      const size_t first = i * kPartSamples;
      const size_t last = first + kToLastBlock;
      copy(unpacked(load_groups(&packet[first / kPacketFrames].parts[within],
                                &packet[last / kPacketFrames].parts[within]),
                    by_group(scale[first / BlockFilter::kScaleRun],
                             scale[last / BlockFilter::kScaleRun])),
           x[i]);
    }
    butterfly(x, nullptr);
    twiddle(x, twiddles, j);
    scatter(x, values + j, kPartStride);
  }
}

// Uniform, with a power of 1. It is a hash of the index, and each part takes half of its bits.
HWY_INLINE Wide noise_at(size_t group, const Words& seeds) {
  constexpr FloatX8 kLaneNumbers{0, 1, 2, 3, 4, 5, 6, 7};
  Words word = __builtin_convertvector(in_each_group(kLaneNumbers), Words) * 0x9E3779B1U;
  word = (word + static_cast<uint32_t>(group * kGroupLanes) * 0x9E3779B1U) ^ seeds;
  word = (word ^ (word >> 16)) * 0x85EBCA6BU;
  word = (word ^ (word >> 13)) * 0xC2B2AE35U;
  word ^= word >> 16;
  const Wide noise{__builtin_convertvector(reinterpret_cast<Ints>(word), Parts),
                   __builtin_convertvector(reinterpret_cast<Ints>(word << 16), Parts)};
  return noise * (std::sqrt(6.0F) * 0x1p-32F);
}

HWY_INLINE void twiddle_lanes(std::array<Wide, kGroupLanes>& x, const ComplexX8* twiddles) {
#pragma GCC unroll 8
  for (size_t i = 0; i < kGroupLanes; ++i) {
    x[i] = turned(x[i], in_each_group(twiddles[i].real), in_each_group(twiddles[i].imag));
  }
}

// Ends the transform of a part, filters it, and starts the transform back. That is a forward one
// too, between two swaps of the real and imaginary parts.
inline void filter_bins(const ComplexX8* twiddles, const BlockFilter::Response& response,
                        const Words& seeds, size_t part, Wide* values) {
  const ComplexX8* bins = response.bins.data();
  for (size_t first = part * kPartGroups; first < (part + 1) * kPartGroups; first += 8) {
    std::array<Wide, kGroupLanes> x;
    gather(values + first % kPartGroups, 1, x);
    butterfly(x, nullptr);
    twiddle_lanes(x, twiddles + first);
    transpose(x);
    butterfly(x, nullptr);
#pragma GCC unroll 8
    for (size_t i = 0; i < kGroupLanes; ++i) {
      const Parts gain = in_each_group(bins[first + i].real);
      x[i] = {x[i].imag * gain, x[i].real * gain};
      if (!response.fills_eighth[i]) continue;
      const Parts fill = in_each_group(bins[first + i].imag);
      const Wide noise = noise_at(first + i, seeds);
      x[i] = {x[i].real + noise.imag * fill, x[i].imag + noise.real * fill};
    }
    butterfly(x, nullptr);
    transpose(x);
    twiddle_lanes(x, twiddles + first);
    butterfly(x, nullptr);
    scatter(x, values + first % kPartGroups, 1);
  }
}

// The lower or the upper halves of two vectors, lane by lane in turn.
template <size_t kHalf>
constexpr size_t in_turn(size_t lane) {
  return kHalf * kLanes / 2 + lane / 2 + lane % 2 * kLanes;
}

inline void last_pass_and_store(const Pass& pass, const Wide* values, std::complex<float>* out) {
  constexpr size_t kToUpperHalf = kWidth > 1 ? kToLastBlock : kGroupLanes / 2;
  const std::complex<float>* twiddles = pass.twiddles.data();
  for (size_t j = 0; j < kPartGroups; ++j) {
    std::array<Wide, 8> x;
    gather(values + j, kPartStride, x);
    twiddle(x, twiddles, j);
    butterfly(x, nullptr);
#pragma GCC unroll 8
    for (size_t i = 1; i < 7; ++i) {
      std::complex<float>* place = out + (i - 1) * kPartSamples + j * kGroupLanes;
      const Parts lower = shuffled<in_turn<0>>(x[i].imag, x[i].real);
      const Parts upper = shuffled<in_turn<1>>(x[i].imag, x[i].real);
      std::memcpy(static_cast<void*>(place), &lower, sizeof(lower));
      std::memcpy(static_cast<void*>(place + kToUpperHalf), &upper, sizeof(upper));
    }
  }
}

inline void filter_job(const LaneFft& fft, const ComplexX8* twiddles, const BlockFilter::Job& job) {
  auto* values = reinterpret_cast<Wide*>(job.work);
  const std::vector<Pass>& passes = fft.passes();
  for (size_t block = 0; block < kMostGroupsAtOnce; block += kWidth) {
    const size_t first = block * BlockFilter::kBlockYield;
    Words seeds{};
    for (size_t lane = 0; lane < kLanes; ++lane)
      seeds[lane] = job.seeds[block + lane / kGroupLanes];
    unpack_and_first_pass(passes[0], job.packets + first / kPacketFrames,
                          job.scales + first / BlockFilter::kScaleRun, values);
    for (size_t i = 0; i < 8; ++i) {
      const std::span part(values + i * kPartStride, kPartGroups);
      run_pass<8>(passes[1], part);
      filter_bins(twiddles, job.response, seeds, i, part.data());
      run_pass<8, true>(passes[1], part);
    }
    last_pass_and_store(passes[0], values, job.out + first);
  }
}

}  // namespace chirpgrid::split::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
