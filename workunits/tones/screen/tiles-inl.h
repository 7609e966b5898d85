// The tiles and planes of voltages in float32, with eight spectra in the lanes of each transform. A
// LaneFft turns clockwise, so a transform to time reads or writes its points backwards.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "workunits/dsp/fft_plans.h"
#include "workunits/dsp/filters/group_vectors-inl.h"
#include "workunits/dsp/lanes/runs-inl.h"
#include "workunits/tones/plan/chirp.h"
#include "workunits/tones/screen/planes.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::tones::HWY_NAMESPACE {

using namespace lane_fft::HWY_NAMESPACE;
using split::ComplexX8;
using split::kGroupLanes;
using split::HWY_NAMESPACE::Parts;
using split::HWY_NAMESPACE::Wide;
static_assert(sizeof(Wide) == sizeof(ComplexX8));

// The length is a power of two, or three times one.
const LaneFft& lane_fft_of(uint32_t length) {
  constexpr auto kMake = [](size_t size) { return LaneFft(static_cast<int>(size), {3, 4, 8, 16}); };
  static std::array all{FftPlans<LaneFft>(kMake), FftPlans<LaneFft>(kMake)};
  return all[std::has_single_bit(length) ? 0 : 1].get(length);
}

// Of 512 points or more.
void transform(const Pass* pass, Wide* points) {
  const ptrdiff_t length = pass->radix * pass->part;
  if (length == 512) return finish_runs<512>(pass, points, 1);
  if (length == 1024) return finish_runs<1024>(pass, points, 1);
  (pass->radix == 3 ? run_pass<3, false, Wide>
                    : run_pass<4, false, Wide>)(*pass, std::span(points, length));
  for (ptrdiff_t first = 0; first < length; first += pass->part)
    transform(pass + 1, points + first);
}

Wide* as_wide(ComplexX8* points) { return reinterpret_cast<Wide*>(points); }

// Eight bins of a spectrum. Beyond its ends there is nothing.
HWY_INLINE Wide load_bins(std::string_view spectrum, int64_t first) {
  using Pairs = int16_t __attribute__((vector_size(2 * kGroupLanes)));
  using split::HWY_NAMESPACE::Ints;
  using split::HWY_NAMESPACE::Words;
  Pairs pairs{};
  const int64_t low = std::max<int64_t>(first, 0);
  const int64_t end = std::min<int64_t>(first + kGroupLanes, std::ssize(spectrum) / 2);
  if (end - low == kGroupLanes) {
    std::memcpy(&pairs, &spectrum[2 * first], sizeof pairs);
  } else if (low < end) {
    std::array<int16_t, kGroupLanes> some{};
    std::memcpy(&some[low - first], &spectrum[2 * low], 2 * (end - low));
    pairs = std::bit_cast<Pairs>(some);
  }
  const Ints wide = __builtin_convertvector(pairs, Ints);
  return {__builtin_convertvector(reinterpret_cast<Ints>(reinterpret_cast<Words>(wide) << 24) >> 24,
                                  Parts),
          __builtin_convertvector(wide >> 8, Parts)};
}

// `first_bin` is that of a row whose origin is 0.
void load_group(const Plan& plan, std::string_view samples, const Trial& trial,
                int32_t first_spectrum, int32_t first_bin, std::span<Wide> bins) {
  std::array<std::string_view, kGroupLanes> spectra{};
  std::array<int64_t, kGroupLanes> firsts{};
  for (int32_t lane = 0; lane < kGroupLanes; ++lane) {
    const int32_t spectrum = first_spectrum + lane;
    if (spectrum >= plan.rows() * plan.polarisations()) break;
    spectra[lane] = samples.substr(size_t{2} * spectrum * plan.bins(), size_t{2} * plan.bins());
    firsts[lane] = first_bin + trial.shear.origin(spectrum / plan.polarisations()) / 2;
  }
  for (int64_t bin = 0; bin < std::ssize(bins); bin += kGroupLanes) {
    std::array<Wide, kGroupLanes> block;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kGroupLanes; ++lane)
      copy(load_bins(spectra[lane], firsts[lane] + bin), block[lane]);
    transpose(block);
    scatter(block, &bins[bin], 1);
  }
}

// As chirp_phasors gives them with no taper, times `scale`. A sine for each would cost as much as
// the transforms that they lie between, so each follows from the last.
std::vector<std::complex<float>> stepped_phasors(int32_t length, int32_t chirp_bins, double scale) {
  const auto turned = [](double turns) { return std::polar(1.0, -2 * std::numbers::pi * turns); };
  const double turns =
      0.5 * chirp_bins / length / length;  // For each squared step from the middle.
  const std::complex<double> change = turned(2 * turns);
  std::complex<double> phasor = scale;
  std::complex<double> step = turned(turns);
  std::vector<std::complex<float>> phasors(length);
  for (int32_t i = 0; i <= length / 2; ++i, phasor *= step, step *= change) {
    phasors[length / 2 - i] = phasor;
    if (i < length / 2) phasors[length / 2 + i] = phasor;
  }
  return phasors;
}

void tile_kernel(const Plan& plan, std::string_view samples, const Trial& trial,
                 const PlanePart& plane, Tiles& tiles) {
  tiles.count = (plane.width + kTilePoints - 1) / kTilePoints;
  tiles.groups = (plan.rows() * plan.polarisations() + kGroupLanes - 1) / kGroupLanes;
  const int32_t spare_bins = kTileGuardBins + chirp_reach_bins(trial.chirp_bins);
  const uint32_t needed = 2 * spare_bins + tiles.count * kTileStepBins;
  const auto length =
      static_cast<int32_t>(std::min(std::bit_ceil(needed), 3 * std::bit_ceil((needed + 2) / 3)));
  tiles.series.resize(
      std::max(tiles.series.size(), size_t{1} * tiles.count * tiles.groups * kTileBins));
  tiles.work.resize(std::max(tiles.work.size(), size_t{2} * length));
  Wide* bins = as_wide(tiles.work.data());
  Wide* series = bins + length;
  const LaneFft& fft = lane_fft_of(length);
  const LaneFft& tile_fft = lane_fft_of(kTileBins);
  const std::vector<std::complex<float>> phasors = stepped_phasors(
      length, trial.chirp_bins, 1 / (std::sqrt(kVoltageNoise) * length * kTileBins));

  for (int32_t group = 0; group < tiles.groups; ++group) {
    load_group(plan, samples, trial, group * kGroupLanes, plane.first_point / 2 - spare_bins,
               std::span(bins, length));
    transform(fft.passes().data(), bins);
    for (int32_t i = 0; i < length; ++i)
      copy(bins[fft.places()[i == 0 ? 0 : length - i]] * phasors[i], series[i]);
    transform(fft.passes().data(), series);
    for (int32_t tile = 0; tile < tiles.count; ++tile) {
      const int* places = &fft.places()[spare_bins - kTileGuardBins + tile * kTileStepBins];
      for (int32_t i = 0; i < kTileBins; ++i) copy(series[places[i]], bins[-i & (kTileBins - 1)]);
      transform(tile_fft.passes().data(), bins);
      Wide* out = as_wide(tiles.at(tile, group));
      for (int32_t i = 0; i < kTileBins; ++i) copy(bins[tile_fft.places()[i]], out[i]);
    }
  }
}

const std::complex<float>* phasors_of(const Plan& plan, const Fan& fan) {
  return &tile_phasors()[tile_phasors_for(fan.chirp_bins - plan.trials()[fan.trial].chirp_bins)];
}

// Leaves the power of each of the tile's whole or half bins in every other one of `powers`.
void transform_tile(const Wide* series, const std::complex<float>* phasors, Wide* work,
                    Parts* powers) {
  const LaneFft& fft = lane_fft_of(kTileBins);
  run_pass_from<4>(
      fft.passes()[0], kTileBins / 4, [&](size_t i) HWY_ATTR { return series[i] * phasors[i]; },
      work);
  finish_runs<kTileBins / 4>(&fft.passes()[1], work, 4);
  const int* places = &fft.places()[kTileGuardBins];
  for (size_t bin = 0; bin < kTileStepBins; ++bin) {
    const Wide& x = work[places[bin]];
    powers[2 * bin] = x.real * x.real + x.imag * x.imag;
  }
}

// A row's first polarisation replaces its values, and the others add to them.
void add_to_rows(const Plan& plan, const Parts* powers, int32_t first_spectrum, int32_t first_point,
                 PlanePart& plane) {
  const int32_t spectra =
      std::min<int32_t>(plan.rows() * plan.polarisations() - first_spectrum, kGroupLanes);
  std::array<float*, kGroupLanes> rows{};
  std::array<bool, kGroupLanes> adds{};
  for (int32_t lane = 0; lane < spectra; ++lane) {
    rows[lane] = plane.row((first_spectrum + lane) / plan.polarisations()) + first_point;
    adds[lane] = (first_spectrum + lane) % plan.polarisations() > 0;
  }
  for (int32_t point = 0; point < kTilePoints; point += kGroupLanes) {
    std::array<Parts, kGroupLanes> block;
#pragma GCC unroll 8
    for (int32_t i = 0; i < kGroupLanes; ++i) block[i] = powers[point + i];
    split::HWY_NAMESPACE::transpose(block);
#pragma GCC unroll 8
    for (int32_t lane = 0; lane < kGroupLanes; ++lane) {
      if (lane >= spectra) break;
      Parts sums = block[lane];
      if (adds[lane]) sums += split::HWY_NAMESPACE::load_group(rows[lane] + point);
      std::memcpy(rows[lane] + point, &sums, sizeof sums);
    }
  }
}

void plane_kernel(const Plan& plan, Tiles& tiles, const Fan& fan, int32_t first_tile,
                  int32_t end_tile, PlanePart& plane) {
  const std::complex<float>* phasors = phasors_of(plan, fan);
  Wide* work = as_wide(tiles.work.data());
  auto* powers = reinterpret_cast<Parts*>(work + kTileBins);
  for (int32_t tile = first_tile; tile < end_tile; ++tile) {
    for (int32_t group = 0; group < tiles.groups; ++group) {
      for (const size_t half : {0, 1})
        transform_tile(as_wide(tiles.at(tile, group)), phasors + half * kTileBins, work,
                       powers + half);
      add_to_rows(plan, powers, group * kGroupLanes, tile * kTilePoints, plane);
    }
  }
}

}  // namespace chirpgrid::tones::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
