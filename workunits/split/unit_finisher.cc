#include "workunits/split/unit_finisher.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <random>

#include "workunits/split/band_filter.h"
#include "workunits/split/quantise.h"

namespace chirpgrid {
namespace {

// Whitening is a convolution by overlapping blocks. This much of each end is thrown away.
constexpr int kBlockMargin = 512;
constexpr int kBlockLength = split::BlockFilter::kLength;
constexpr int64_t kBlockYield = kBlockLength - 2 * kBlockMargin;
// Of the stream's power. An alias 130 dB down stays under such noise in the longest FFT.
constexpr double kAliasCover = 5e-8;

// Multiplies by a gain that runs straight from the middle of one stretch to that of the next.
void apply_stretch_gains(const std::vector<float>& gains, int64_t unit_samples, int64_t first,
                         std::span<std::complex<float>> block) {
  const double stretches_a_sample = static_cast<double>(gains.size()) / unit_samples;
  const auto last = static_cast<double>(gains.size() - 1);
  constexpr int64_t kRun = 16;  // Steps this small make no sidebands to speak of.
  for (int64_t i = 0; i < std::ssize(block); i += kRun) {
    const double position =
        std::clamp(static_cast<double>(first + i) * stretches_a_sample - 0.5, 0.0, last);
    const auto before = static_cast<size_t>(position);
    const float rise = gains[std::min(before + 1, gains.size() - 1)] - gains[before];
    const float gain =
        gains[before] + rise * static_cast<float>(position - static_cast<double>(before));
    for (std::complex<float>& sample : block.subspan(i, kRun)) sample *= gain;
  }
}

// Zeros would lower the mean of a series, and so make its other powers look like pulses.
void fill_with_noise(std::span<std::complex<float>> samples, std::mt19937_64& random) {
  const auto uniform = [&] { return static_cast<float>((random() >> 40) + 1) * 0x1p-24F; };
  for (std::complex<float>& sample : samples) {
    const float magnitude = std::sqrt(-std::log(uniform()));
    sample = std::polar(magnitude, 2 * std::numbers::pi_v<float> * uniform());
  }
}

// Units get different noise, or a false alarm in it would turn up in them all.
uint64_t seed_of(const Stream& stream, const UnitPlace& place, const NoiseSurvey& survey) {
  std::seed_seq sequence{static_cast<uint32_t>(stream.channel),
                         static_cast<uint32_t>(stream.polarisation),
                         static_cast<uint32_t>(stream.segment),
                         static_cast<uint32_t>(place.band),
                         static_cast<uint32_t>(place.slot),
                         std::bit_cast<uint32_t>(static_cast<float>(survey.mean_power))};
  return std::mt19937_64(sequence)();
}

}  // namespace

UnitFinisher::UnitFinisher(const StreamLayout& layout)
    : layout_(layout),
      surveyor_(std::min<int64_t>(layout.frames, layout.unit_samples), !layout.passes_through()),
      filter_gains_(layout.passes_through() ? std::vector<float>(kBlockLength, 1)
                                            : band_filter_gains(kBlockLength)) {}

// Adds as much noise as each sample lost to masks, so that what is left of a signal stays. It
// passes a filter, because the frequencies that whitening has filled lost nothing.
void UnitFinisher::restore_masked_noise(const Whitening& whitening, std::mt19937_64& random,
                                        UnitWork& work) const {
  const std::span<const float> shares = work.band.masked_shares();
  if (shares.empty()) return;
  std::vector<float> gains = whitening.fills;
  for (float& gain : gains) gain = std::sqrt(std::max(1 - gain * gain, 0.0F));
  const std::vector<split::Octet> response =
      filter_.arrange(gains, std::vector<float>(kBlockLength));

  std::vector<std::complex<float>> block(kBlockLength);
  std::vector<std::complex<float>> noise(kBlockLength);
  std::vector<split::Octet> spectrum(split::BlockFilter::kOctets);
  for (int64_t first = 0; first < std::ssize(shares); first += kBlockYield) {
    std::ranges::fill(block, 0);
    bool masked = false;
    for (int64_t i = first; i < std::min(first + kBlockYield, std::ssize(shares)); ++i) {
      if (shares[i] == 0 || work.band.touches_gap({i, 1})) continue;  // Gaps are filled whole.
      const std::span sample = std::span(block).subspan(kBlockMargin + i - first, 1);
      fill_with_noise(sample, random);
      sample[0] *= std::sqrt(shares[i]);
      masked = true;
    }
    if (!masked) continue;
    filter_.run({.block = block.data(),
                 .response = response.data(),
                 .seed = 0,
                 .work = spectrum.data(),
                 .first_out = 0,
                 .out = noise});
    const int64_t origin = first - kBlockMargin;
    const int64_t end = std::min(origin + kBlockLength, std::ssize(shares));
    for (int64_t i = std::max<int64_t>(origin, 0); i < end; ++i)
      work.whitened[i] += noise[i - origin];
  }
}

void UnitFinisher::whiten(const Whitening& whitening, uint64_t seed, UnitWork& work) const {
  const std::vector<split::Octet> response = filter_.arrange(whitening.gains, whitening.fills);
  const bool steady =
      std::ranges::all_of(whitening.stretch_gains, [](float gain) { return gain == 1; });

  std::mt19937_64 random(seed);
  std::vector<std::complex<float>> block(kBlockLength);
  std::vector<split::Octet> spectrum(split::BlockFilter::kOctets);
  work.whitened.resize(layout_.unit_samples);
  for (int64_t first = 0; first < layout_.unit_samples; first += kBlockYield) {
    work.band.read(first - kBlockMargin, block);
    if (!steady) {
      apply_stretch_gains(whitening.stretch_gains, work.band.size(), first - kBlockMargin, block);
    }
    const int64_t yield = std::min(kBlockYield, layout_.unit_samples - first);
    filter_.run({.block = block.data(),
                 .response = response.data(),
                 .seed = static_cast<uint32_t>(random()),
                 .work = spectrum.data(),
                 .first_out = kBlockMargin,
                 .out = std::span(work.whitened).subspan(first, yield)});
  }

  restore_masked_noise(whitening, random, work);

  // A carrier that whitening holds down still clicks where its samples start and stop.
  const int64_t recorded = work.band.size();
  const int64_t click = whitening.tames_a_carrier ? 512 : std::min<int64_t>(64, recorded / 256);
  const std::span whitened(work.whitened);
  fill_with_noise(whitened.first(click), random);
  fill_with_noise(whitened.subspan(recorded - click), random);
  for (const SampleRange gap : work.band.gaps()) {
    const int64_t reach = whitening.tames_a_carrier ? click : 0;
    const int64_t first = std::max<int64_t>(gap.first - reach, 0);
    fill_with_noise(whitened.subspan(first, std::min(gap.end() + reach, recorded) - first), random);
  }
}

void UnitFinisher::finish(UnitWork& work, double stream_power) const {
  work.data.clear();
  if (work.band.silent()) return;
  const double center_hz = layout_.band_center_hz(work.place.band);
  const double rate_hz = layout_.band_rate_hz();
  const NoiseSurvey survey = surveyor_.survey(work.band);
  const Whitening whitening = plan_whitening(
      survey, filter_gains_,
      {.usable = {(work.place.usable.low_hz - center_hz) / rate_hz,
                  (work.place.usable.high_hz - center_hz) / rate_hz},
       .least_noise_power = kAliasCover * stream_power * work.band.gain() * work.band.gain()});
  std::mt19937_64 seeds(seed_of(layout_.stream, work.place, survey));
  whiten(whitening, seeds(), work);
  work.data = quantise_unit(work.whitened, static_cast<uint32_t>(seeds()));
}

}  // namespace chirpgrid
