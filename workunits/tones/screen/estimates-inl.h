// The audit's estimate of a stripe of voltages: transforms in 16-bit integers, and sums in bytes.
//
// The sixteen lanes of a transform are the whole bins of eight spectra, and then their half bins.
// The plane keeps those apart too, with a run of bytes for each, so that the even points of a
// stripe are summed side by side, and then the odd ones. By Parseval's theorem no value of a
// transform is over the root of its tile's energy, so nothing overflows unless a tile holds much
// more than noise.

#include <limits>

#include "workunits/tones/screen/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::tones::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

std::vector<float> estimate_kernel(const Plan&, const Trial&, const PlanePart&, Tiles&) {
  return {};
}

#else

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kShortsInRow = size_t{2} * kGroupLanes;
constexpr hn::CappedTag<int16_t, kShortsInRow> kShorts;
constexpr size_t kShortLanes = hn::MaxLanes(kShorts);
using Shorts = hn::Vec<decltype(kShorts)>;

constexpr float kOne = 32768;    // As a factor.
constexpr float kHeadStart = 4;  // The series are so much larger until their first pass has ended.
constexpr int kPowerBits = 2;    // A power has so many more than a byte.
constexpr float kMostStepsAPower =
    5;  // Of the bytes, for the noise's mean. It leaves room for 1.5 times its energy.
// Rounding in the transform adds about 2e-4 of the noise's power to a bin.
constexpr double kRoundingPower = 3e-4;
constexpr double kDeviationsAllowed = 5;

// Each part is there twice, since a processor repeats 32 bits through a vector as it loads them.
struct Factor {
  explicit Factor(std::complex<float> value)
      : real(twice(value.real())), imag(twice(value.imag())) {}

  static uint32_t twice(float part) {
    return 0x10001U * static_cast<uint16_t>(std::clamp(std::lround(part * kOne), -32767L, 32767L));
  }

  uint32_t real;
  uint32_t imag;
};

struct FixedPoint {
  Shorts real;
  Shorts imag;
};

HWY_INLINE FixedPoint operator+(FixedPoint a, FixedPoint b) {
  return {a.real + b.real, a.imag + b.imag};
}
HWY_INLINE FixedPoint operator-(FixedPoint a, FixedPoint b) {
  return {a.real - b.real, a.imag - b.imag};
}
HWY_INLINE FixedPoint times_minus_i(FixedPoint a) { return {a.imag, hn::Zero(kShorts) - a.real}; }
HWY_INLINE FixedPoint operator*(FixedPoint a, float positive) {
  const Shorts factor = hn::Set(kShorts, static_cast<int16_t>(positive * kOne));
  return {hn::MulFixedPoint15(a.real, factor), hn::MulFixedPoint15(a.imag, factor)};
}
HWY_INLINE FixedPoint operator*(FixedPoint a, const Factor& b) {
  const hn::Repartition<uint32_t, decltype(kShorts)> pairs;
  const Shorts real = hn::BitCast(kShorts, hn::Set(pairs, b.real));
  const Shorts imag = hn::BitCast(kShorts, hn::Set(pairs, b.imag));
  return {hn::MulFixedPoint15(a.real, real) - hn::MulFixedPoint15(a.imag, imag),
          hn::MulFixedPoint15(a.real, imag) + hn::MulFixedPoint15(a.imag, real)};
}

struct FixedTables {
  FixedTables() : phasor_gain(std::abs(tile_phasors()[kTileBins / 2]) * kOne / (kOne - 1)) {
    for (size_t pass = 0; pass < twiddles.size(); ++pass) {
      for (const std::complex<float> twiddle : lane_fft_of(kTileBins).passes()[pass].twiddles) {
        twiddles[pass].emplace_back(pass == 0 ? twiddle / kHeadStart : twiddle);
      }
    }
    for (const std::complex<float> phasor : tile_phasors())
      phasors.emplace_back(phasor / phasor_gain);
    for (int32_t i = 0; i < kTileBins; ++i)
      half_bin.push_back(root_of_unity(i, ptrdiff_t{2} * kTileBins));
  }

  float phasor_gain;  // The taper's, which the phasors leave to the series.
  std::array<std::vector<Factor>, 3> twiddles;
  std::vector<Factor> phasors;  // As tile_phasors.
  std::vector<std::complex<float>> half_bin;
};

// Returns false if a transform could overflow. Narrow vectors take the whole bins first.
bool round_tile(const FixedTables& tables, const Wide* series, float gain, FixedPoint* out) {
  Parts energies{};
  for (size_t i = 0; i < kTileBins; ++i)
    energies += series[i].real * series[i].real + series[i].imag * series[i].imag;
  for (size_t lane = 0; lane < kGroupLanes; ++lane) {
    if (std::sqrt(energies[lane] * kTileBins) * gain > 0.99F * kOne) return false;
  }
  const hn::CappedTag<float, kGroupLanes> floats;
  const hn::Rebind<int16_t, decltype(floats)> shorts;
  const auto round = [&](const Parts& parts, Shorts& to, size_t first) HWY_ATTR {
    for (size_t lane = 0; lane < kGroupLanes; lane += hn::Lanes(floats)) {
      const auto whole =
          hn::NearestInt(hn::Load(floats, reinterpret_cast<const float*>(&parts) + lane));
      hn::Store(hn::DemoteTo(shorts, whole), shorts,
                reinterpret_cast<int16_t*>(&to) + first + lane);
    }
  };
  for (size_t i = 0; i < kTileBins; ++i) {
    const Wide whole = series[i] * (gain * kHeadStart);
    const Wide half = whole * tables.half_bin[i];
    FixedPoint& other = out[i + kGroupLanes / kShortLanes * kTileBins];
    round(whole.real, out[i].real, 0);
    round(whole.imag, out[i].imag, 0);
    round(half.real, other.real, kGroupLanes % kShortLanes);
    round(half.imag, other.imag, kGroupLanes % kShortLanes);
  }
  return true;
}

template <size_t kPart, bool kIsFirst = false, class Source>
HWY_INLINE void fixed_pass(const Factor* twiddles, Source source, FixedPoint* points) {
  for (size_t j = 0; j < kPart; ++j, twiddles += 3) {
    std::array<FixedPoint, 4> x;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) copy(source(j + i * kPart), x[i]);
    butterfly(x, nullptr);
    copy(kIsFirst ? x[0] * (1 / kHeadStart) : x[0], points[j]);
#pragma GCC unroll 4
    for (size_t i = 1; i < 4; ++i) copy(x[i] * twiddles[i - 1], points[j + i * kPart]);
  }
}

// Leaves each bin's power, in its natural order, with a gap after every 64 to spread cache sets.
constexpr size_t power_place(size_t bin) { return bin + bin / 64; }

HWY_NOINLINE void transform_fixed(const FixedTables& tables, const FixedPoint* HWY_RESTRICT series,
                                  const Factor* phasors, FixedPoint* HWY_RESTRICT work,
                                  Shorts* HWY_RESTRICT powers) {
  fixed_pass<256, true>(
      tables.twiddles[0].data(), [&](size_t i) HWY_ATTR { return series[i] * phasors[i]; }, work);
  const FixedPoint* ahead = series + kTileBins;
  for (size_t a = 0; a < 4; ++a) {
    fixed_pass<64>(tables.twiddles[1].data(), FromMemory<FixedPoint>{work}, work);
    for (size_t b = 0; b < 4; ++b) {
      fixed_pass<16>(tables.twiddles[2].data(), FromMemory<FixedPoint>{work}, work);
      for (size_t c = 0; c < 4; ++c, work += 16) {
        // The next tile's series follows, and would keep its first pass waiting.
        for (size_t i = 0; i < 16; ++i) __builtin_prefetch(ahead++, 0, 2);
        Shorts* out = powers + a + 4 * b + 16 * c;
        butterfly_of_16(work, [out](size_t d, FixedPoint x) HWY_ATTR {
          out[power_place(64 * d)] =
              hn::MulFixedPoint15(x.real, x.real) + hn::MulFixedPoint15(x.imag, x.imag);
        });
      }
    }
  }
}

// Turns the powers into bytes, and each lane of them into a run. The runs lie `stride` apart.
HWY_NOINLINE void store_bytes(const Shorts* powers, uint8_t* runs, size_t stride) {
  const hn::Repartition<int32_t, decltype(kShorts)> twos;
  const hn::Repartition<int64_t, decltype(kShorts)> fours;
  const auto byte_of = [](Shorts power) HWY_ATTR {
    return hn::ShiftRight<kPowerBits>(
        hn::Min(power, hn::Set(kShorts, (UINT8_MAX << kPowerBits) + 1)) +
        hn::Set(kShorts, 1 << (kPowerBits - 1)));
  };
  // It is a transposition of each eight lanes when done for 16, 32 and 64 bits.
  const auto interleave = [](auto tag, const std::array<Shorts, 8>& in, size_t apart) HWY_ATTR {
    std::array<Shorts, 8> out;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      const size_t first = i / apart * 2 * apart + i % apart;
      const auto a = hn::BitCast(tag, in[first]);
      const auto b = hn::BitCast(tag, in[first + apart]);
      out[2 * i] = hn::BitCast(kShorts, hn::InterleaveLower(tag, a, b));
      out[2 * i + 1] = hn::BitCast(kShorts, hn::InterleaveUpper(tag, a, b));
    }
    return out;
  };
  for (size_t bin = 0; bin < kTileStepBins; bin += 16) {
    const Shorts* from = powers + power_place(kTileGuardBins + bin);
    std::array<Shorts, 8> x;
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i)
      x[i] = hn::Or(byte_of(from[2 * i]), hn::ShiftLeft<8>(byte_of(from[2 * i + 1])));
    const std::array<Shorts, 8> by_lane =
        interleave(fours, interleave(twos, interleave(kShorts, x, 1), 2), 4);
#pragma GCC unroll 8
    for (size_t lane = 0; lane < 8; ++lane) {
      auto* to = reinterpret_cast<int16_t*>(runs + lane * stride + bin);
      if constexpr (kShortLanes == kGroupLanes) {
        hn::StoreU(by_lane[lane], kShorts, to);
      } else {
        const hn::Half<decltype(kShorts)> half;
        hn::StoreU(hn::LowerHalf(half, by_lane[lane]), half, to);
        hn::StoreU(hn::UpperHalf(half, by_lane[lane]), half, to + kGroupLanes * stride / 2);
      }
    }
  }
}

// Of the paths through kTileStepBins bins. `places` has a run of one for each spectrum.
HWY_NOINLINE uint8_t highest_byte_sum(const uint8_t* bytes, std::span<const uint32_t> places,
                                      size_t spectra) {
  constexpr hn::CappedTag<uint8_t, 32> kBytes;
  constexpr size_t kByteLanes = hn::MaxLanes(kBytes);
  constexpr size_t kVectors = 9;
  static_assert(kTileStepBins % (kVectors * kByteLanes) == 0);
  auto highest = hn::Zero(kBytes);
  for (size_t first = 0; first < kTileStepBins; first += kVectors * kByteLanes) {
    for (size_t path = 0; path < places.size(); path += spectra) {
      std::array<decltype(highest), kVectors> sums;
      for (size_t i = 0; i < kVectors; ++i) sums[i] = hn::Zero(kBytes);
      for (const uint32_t place : places.subspan(path, spectra)) {
        for (size_t i = 0; i < kVectors; ++i)
          sums[i] =
              hn::SaturatedAdd(sums[i], hn::LoadU(kBytes, bytes + place + first + i * kByteLanes));
      }
      for (size_t i = 0; i < kVectors; ++i) highest = hn::Max(highest, sums[i]);
    }
  }
  std::array<uint8_t, kByteLanes> lanes;
  hn::StoreU(highest, kBytes, lanes.data());
  return std::ranges::max(lanes);
}

// For each drift, for the even points and then the odd, the byte that point 0 has in each spectrum.
std::vector<uint32_t> byte_places(const Plan& plan, const Trial& trial, const Fan& fan,
                                  size_t stride) {
  const size_t spectra = size_t{1} * plan.rows() * plan.polarisations();
  std::vector<uint32_t> places(2 * spectra * fan.drifts);
  uint32_t* out = places.data();
  for (int32_t drift = 0; drift < fan.drifts; ++drift, out += 2 * spectra) {
    size_t spectrum = 0;
    for (int32_t row = 0; row < plan.rows(); ++row) {
      const uint32_t place = trial.shear.place(fan.sweep(drift), row);
      for (int32_t polarisation = 0; polarisation < plan.polarisations();
           ++polarisation, ++spectrum) {
        const size_t run = spectrum / kGroupLanes * kShortsInRow + spectrum % kGroupLanes;
        for (const uint32_t odd : {0, 1}) {
          out[odd * spectra + spectrum] =
              (run + (place + odd) % 2 * kGroupLanes) * stride + (place + odd) / 2;
        }
      }
    }
  }
  return places;
}

std::vector<float> estimate_kernel(const Plan& plan, const Trial& trial, const PlanePart& plane,
                                   Tiles& tiles) {
  static const FixedTables tables;
  constexpr size_t kParts = kShortsInRow / kShortLanes;
  const float steps = std::min(kMostStepsAPower, 0.95F * UINT8_MAX / trial.least_nominated);
  const size_t spectra = size_t{1} * plan.rows() * plan.polarisations();
  const double variance =
      static_cast<double>(spectra) / (12 * steps * steps) + 2 * kRoundingPower * trial.threshold;
  const auto allowance = static_cast<float>(kDeviationsAllowed * std::sqrt(variance));

  // A tile takes as much room in integers as in floats. Two more are for a transform and its
  // powers, and one is only fetched.
  const size_t groups = tiles.groups;
  tiles.work.resize(std::max(tiles.work.size(), (tiles.count * groups + 3) * kTileBins));
  auto* work = reinterpret_cast<FixedPoint*>(tiles.work.data());
  auto* powers = reinterpret_cast<Shorts*>(work + kTileBins);
  FixedPoint* series = work + 2 * kParts * kTileBins;
  const float gain = tables.phasor_gain * std::sqrt(kOne * (1 << kPowerBits) * steps);
  for (size_t i = 0; i < tiles.count * groups; ++i) {
    if (!round_tile(tables, as_wide(&tiles.series[i * kTileBins]), gain,
                    series + i * kParts * kTileBins))
      return {};
  }

  const size_t stride = ((tiles.count + 1) * size_t{kTileStepBins} / 64 | 1) * 64 + 128;
  std::vector<uint8_t> bytes(groups * kShortsInRow * stride);
  std::vector<float> estimates;
  for (const Fan& fan : plan.fans_of(trial)) {
    const Factor* phasors = &tables.phasors[tile_phasors_for(fan.chirp_bins - trial.chirp_bins)];
    const FixedPoint* next = series;
    for (int32_t tile = 0; tile < tiles.count; ++tile) {
      for (size_t run = 0; run < groups * kShortsInRow; run += kShortLanes, next += kTileBins) {
        transform_fixed(tables, next, phasors, work, powers);
        store_bytes(powers, &bytes[run * stride + size_t{kTileStepBins} * tile], stride);
      }
    }
    const std::vector<uint32_t> places = byte_places(plan, trial, fan, stride);
    for (int32_t point = 0; point < plane.points; point += kTilePoints) {
      const uint8_t sum = highest_byte_sum(&bytes[point / 2], places, spectra);
      estimates.push_back(sum == UINT8_MAX ? std::numeric_limits<float>::infinity()
                                           : static_cast<float>(sum) / steps + allowance);
    }
  }
  return estimates;
}

#endif

}  // namespace chirpgrid::tones::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
