#include "workunits/seti/check/audit_screen.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "workunits/dsp/dechirp.h"
#include "workunits/seti/plan/trace.h"

namespace chirpgrid {
namespace {

// Float32 moves an amplitude by under 2e-6 * sqrt(N) of the spectrum's root mean square.
constexpr double kAmplitudeMargin = 0.02;

AuditScreen screen_spectra(cpu::PairSpectra& spectra, const cpu::LengthScreen& length,
                           double turns_per_sample_squared, double spike_power) {
  const double amplitude = std::max(std::sqrt(std::max(spike_power, 0.0)) - kAmplitudeMargin, 0.0);
  std::array<cpu::Row, cpu::kLineLength> panel;
  std::vector<cpu::ScreenedSpike> spikes;
  double trace_sum = 0;
  spectra.start(length, turns_per_sample_squared);
  for (uint32_t block = 0; block < length.blocks(); ++block) {
    trace_sum += spectra.screen_block(block, {panel.data(), 0, 1},
                                      static_cast<float>(amplitude * amplitude), spikes);
  }
  std::ranges::sort(spikes, {}, [](const cpu::ScreenedSpike& spike) {
    return std::tuple(spike.spectrum, spike.bin);
  });
  AuditScreen screen{trace_byte(trace_sum, length.samples->count), {}};
  for (const cpu::ScreenedSpike& spike : spikes) {
    screen.spikes.push_back(
        {spike.spectrum, spike.bin, std::pow(std::sqrt(spike.power) + kAmplitudeMargin, 2)});
  }
  return screen;
}

}  // namespace

AuditScreen AuditScreener::screen(uint32_t pair, double spike_power) {
  const LengthPlan& length = plan_.length_of(pair);
  return screen_spectra(spectra_, {samples_, length.fft_length},
                        plan_.chirp_turns_per_sample_squared(pair),
                        length.spikes ? spike_power : INFINITY);
}

// The spectrum is de-chirped beforehand, so that it can be screened as the first of a unit.
std::vector<AuditScreen::Spike> screen_spikes(const PreparedUnit& unit, uint32_t pair,
                                              uint32_t spectrum, double spike_power) {
  const uint32_t bins = unit.plan.length_of(pair).fft_length;
  std::vector<std::complex<double>> turned(std::max(bins, cpu::kPanelLength));
  dechirp(unit.samples, spectrum * bins, {unit.plan.chirp_turns_per_sample_squared(pair)},
          std::span(turned).first(bins));
  const cpu::ScreenSamples samples(turned);
  cpu::PairSpectra spectra;
  std::vector<AuditScreen::Spike> spikes =
      screen_spectra(spectra, {samples, bins}, 0, spike_power).spikes;
  for (AuditScreen::Spike& spike : spikes) spike.spectrum = spectrum;
  return spikes;
}

}  // namespace chirpgrid
