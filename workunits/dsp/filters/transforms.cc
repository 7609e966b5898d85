#include "workunits/dsp/filters/transforms.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "workunits/dsp/filters/transforms.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "workunits/dsp/filters/block_filter-inl.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::split::HWY_NAMESPACE {

static_assert(std::endian::native == std::endian::little);

template <size_t... kRadices>
void run_pass_of_any(const Pass& pass, std::span<Wide> values) {
  ((pass.radix == kRadices ? run_pass<kRadices>(pass, values) : void()), ...);
}

// It works in place, and the bins end up at fft.places().
void transform(const LaneFft& fft, Wide* first_value) {
  const std::span values(first_value, fft.places().size());
  const std::vector<Pass>& passes = fft.passes();
  if (passes.empty()) return;
  // Each part is finished while it is in the cache.
  const auto run = run_pass_of_any<2, 3, 4, 5, 7, 8, 11, 13>;
  run(passes[0], values);
  for (size_t first = 0; first < values.size(); first += passes[0].part) {
    for (const Pass& pass : std::span(passes).subspan(1))
      run(pass, values.subspan(first, passes[0].part));
  }
}

// Eight columns of kLanes rows, each row in its own lane.
HWY_INLINE void load_columns(const float* rows, ptrdiff_t stride, Parts Wide::*part, Wide* out) {
  std::array<Parts, kGroupLanes> x;
#pragma GCC unroll 8
  for (int i = 0; i < kGroupLanes; ++i) {
    x[i] = load_groups(rows + i * stride, rows + (i + kLanes - kGroupLanes) * stride);
  }
  transpose(x);
#pragma GCC unroll 8
  for (int i = 0; i < kGroupLanes; ++i) out[i].*part = x[i];
}

void transform_rows(const LaneFft& fft, const float* parts, ptrdiff_t stride, ComplexX8* out) {
  auto* values = reinterpret_cast<Wide*>(out);
  for (size_t frame = 0; frame < kFramesAtOnce; frame += kLanes, values += stride) {
    const float* rows = parts + 2 * frame * stride;
    for (size_t column = 0; column < fft.places().size(); column += kGroupLanes) {
      load_columns(rows + column, 2 * stride, &Wide::real, values + column);
      load_columns(rows + stride + column, 2 * stride, &Wide::imag, values + column);
    }
    transform(fft, values);
  }
}

// Magnitudes sort as their bits do.
HWY_INLINE Ints magnitude_bits(const Parts& parts) {
  return reinterpret_cast<Ints>(parts) & std::numeric_limits<int32_t>::max();
}
HWY_INLINE Ints larger(const Ints& a, const Ints& b) { return a > b ? a : b; }

template <size_t kDistance>
constexpr size_t partner(size_t lane) {
  return lane ^ kDistance;
}

template <size_t kDistance = kLanes / 2>
HWY_INLINE float largest_lane(const Ints& bits) {
  const auto parts = reinterpret_cast<Parts>(bits);
  if constexpr (kDistance == 0) {
    return parts[0];
  } else {
    const Parts others = shuffled<partner<kDistance>>(parts, parts);
    return largest_lane<kDistance / 2>(larger(bits, reinterpret_cast<Ints>(others)));
  }
}

HWY_INLINE void pack_band(const Wide* frames, ptrdiff_t stride, Packet& packet) {
  constexpr float kFullScale = std::numeric_limits<int16_t>::max();
  constexpr float kRounder = 0x1.8p23F;  // A sum with it has the nearest integer in its low bits.
  Ints bits{};
#pragma GCC unroll 4
  for (size_t i = 0; i < kPacketFrames / kLanes; ++i) {
    const Wide& x = frames[i * stride];
    bits = larger(bits, larger(magnitude_bits(x.real), magnitude_bits(x.imag)));
  }
  const float largest = largest_lane(bits);
  packet.scale = largest * (1 / kFullScale);
  if (packet.scale < std::numeric_limits<float>::min()) {
    packet = {};
    return;
  }
  const float gain = kFullScale / largest;
#pragma GCC unroll 4
  for (size_t i = 0; i < kPacketFrames / kLanes; ++i) {
    const Wide& x = frames[i * stride];
    const Words pairs = (reinterpret_cast<Words>(x.real * gain + kRounder) & 0xFFFF) |
                        reinterpret_cast<Words>(x.imag * gain + kRounder) << 16;
    std::memcpy(&packet.parts[2 * i * kLanes], &pairs, sizeof(pairs));
  }
}

void pack(const FramePacking job) {
  constexpr ptrdiff_t kAhead = 6;  // No prefetcher foresees these places.
  const auto* frames = reinterpret_cast<const Wide*>(job.frames);
  const ptrdiff_t bands = std::ssize(job.places);
  for (ptrdiff_t band = 0; band < bands; ++band) {
    const ptrdiff_t later = std::min(band + kAhead, bands - 1);
    const Packet& packet = job.out[later * job.out_stride];
    __builtin_prefetch(&packet, 1);
    __builtin_prefetch(&packet.parts[kPacketFrames - 2], 1);
    __builtin_prefetch(&packet.parts.back(), 1);
    for (size_t i = 0; i < kPacketFrames / kLanes; ++i) {
      const Wide& x = frames[job.places[later] + i * job.stride];
      __builtin_prefetch(&x.real);
      if (kWidth > 1) __builtin_prefetch(&x.imag);
    }
    pack_band(frames + job.places[band], job.stride, job.out[band * job.out_stride]);
  }
}

// Lanes past the last spectrum repeat it.
void load_windowed(const PowerSpectra& job, std::span<const PowerSpectra::Spectrum> spectra) {
  std::array<size_t, kLanes> starts{};
  for (size_t i = 0; i < kLanes; ++i) {
    starts[i] = spectra[std::min(i, spectra.size() - 1)].first_frame;
  }
  const Packet* packets = job.packets;
  for (size_t column = 0; column < job.fft.places().size(); column += kGroupLanes) {
    const Parts window = in_each_group(load_group(job.window + column));
    std::array<Wide, kGroupLanes> x;
#pragma GCC unroll 8
    for (size_t i = 0; i < kGroupLanes; ++i) {
      const size_t first = starts[i] + column;
      const size_t second = starts[i + kLanes - kGroupLanes] + column;
      const Parts scale =
          by_group(packets[first / kPacketFrames].scale, packets[second / kPacketFrames].scale);
      copy(unpacked(load_groups(parts_at(packets, first), parts_at(packets, second)),
                    scale * job.gain * window),
           x[i]);
    }
    transpose(x);
    scatter(x, reinterpret_cast<Wide*>(job.work) + column, 1);
  }
}

void add_spectra(const PowerSpectra& job) {
  auto* values = reinterpret_cast<Wide*>(job.work);
  for (size_t first = 0; first < job.spectra.size(); first += kLanes) {
    const auto spectra = job.spectra.subspan(first, std::min(kLanes, job.spectra.size() - first));
    load_windowed(job, spectra);
    transform(job.fft, values);
    for (size_t place = 0; place < job.fft.places().size(); place += kGroupLanes) {
      std::array<Parts, kGroupLanes> powers;
#pragma GCC unroll 8
      for (size_t i = 0; i < kGroupLanes; ++i) {
        const Wide& x = values[place + i];
        powers[i] = x.real * x.real + x.imag * x.imag;
      }
      transpose(powers);
      for (size_t i = 0; i < spectra.size(); ++i) {
        const auto* own = reinterpret_cast<const FloatX8*>(&powers[i % kGroupLanes]);
        const FloatX8 sums = load_group(spectra[i].sums + place) + own[i / kGroupLanes];
        std::memcpy(spectra[i].sums + place, &sums, sizeof(sums));
      }
    }
  }
}

}  // namespace chirpgrid::split::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chirpgrid::split {

HWY_EXPORT(transform_rows);
HWY_EXPORT(pack);
HWY_EXPORT(add_spectra);
HWY_EXPORT(filter_job);

void transform_frames(const LaneFft& fft, const float* parts, ptrdiff_t stride, ComplexX8* out) {
  HWY_DYNAMIC_DISPATCH(transform_rows)(fft, parts, stride, out);
}

void pack_frames(const FramePacking& job) { HWY_DYNAMIC_DISPATCH(pack)(job); }

void add_power_spectra(const PowerSpectra& job) { HWY_DYNAMIC_DISPATCH(add_spectra)(job); }

void filter_blocks(const LaneFft& fft, const ComplexX8* twiddles, const BlockFilter::Job& job) {
  HWY_DYNAMIC_DISPATCH(filter_job)(fft, twiddles, job);
}

}  // namespace chirpgrid::split
#endif
