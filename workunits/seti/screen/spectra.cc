#include "workunits/seti/screen/spectra.h"

#include <algorithm>
#include <bit>

#include "workunits/dsp/fft_plans.h"
#include "workunits/dsp/fftw_plan.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/plan/trace.h"
#include "workunits/seti/screen/kernels.h"

namespace chirpgrid::cpu {
namespace {

const SpectrumLayout& layout_of(uint32_t fft_length) {
  static FftPlans<SpectrumLayout> layouts([](size_t length) { return SpectrumLayout(length); });
  return layouts.get(fft_length);
}

// By Parseval's theorem, a spectrum's mean power is the energy of its samples.
const float* mean_powers(const ScreenSamples& samples, uint32_t fft_length) {
  return samples.energies.data() + samples.energies.size() - size_t{2} * samples.count / fft_length;
}

}  // namespace

ScreenSamples::ScreenSamples(SampleView samples)
    : count(samples.size),
      panels(count / kPanelLength * kPanelRows),
      energies(2 * count / kMinFftLength) {
  lay_out_samples(samples, *this);
  float* parts = energies.data();
  for (size_t runs = count / kMinFftLength; runs > 1; parts += runs, runs /= 2) {
    for (size_t i = 0; i < runs / 2; ++i) parts[runs + i] = parts[2 * i] + parts[2 * i + 1];
  }
}

SpectrumLayout::SpectrumLayout(size_t fft_length)
    : twiddles(fft_length), trace_signs(kMaxSamples / kRowLanes / 32) {
  for (uint32_t panel = 0; panel < kMaxSamples / kPanelLength; ++panel) {
    for (uint32_t lane = 0; lane < kRowLanes; ++lane) {
      const SpectrumBin first = bin_at(panel, 0, lane);
      uint32_t term = first.spectrum * fft_length + first.bin;
      for (uint32_t word = 0; word < kLineLength / 32; ++word) {
        uint32_t signs = 0;
        for (uint32_t bit = 0; bit < 32; ++bit, term += twiddles.lines) {
          signs = signs << 1 | static_cast<uint32_t>(trace_term_is_negative(term));
        }
        trace_signs[panel * (kLineLength / 32) + word][lane] = signs;
      }
    }
  }
}

SpectrumBin SpectrumLayout::bin_at(uint32_t panel, uint32_t row, uint32_t lane) const {
  const uint32_t line = panel * kRowLanes + lane;
  return {(line / twiddles.lines * kLineLength + row) / twiddles.line_bins,
          line % twiddles.lines + twiddles.lines * (row % twiddles.line_bins)};
}

LengthScreen::LengthScreen(const ScreenSamples& unit_samples, uint32_t length)
    : samples(&unit_samples), fft_length(length), layout(&layout_of(length)) {
  const float* by_spectrum = mean_powers(unit_samples, length);
  const uint32_t runs = kLineLength / layout->twiddles.line_bins;
  means.resize(size_t{samples->count} / kPanelLength * runs);
  for (uint32_t line = 0; line < samples->count / kLineLength; ++line) {
    const float* own =
        &by_spectrum[size_t{line >> std::countr_zero(layout->twiddles.lines)} * runs];
    for (uint32_t run = 0; run < runs; ++run)
      means[line / kRowLanes * runs + run][line % kRowLanes] = own[run];
  }
}

void PairSpectra::start(const LengthScreen& length, double turns_per_sample_squared) {
  length_ = &length;
  make_chirp_factors(turns_per_sample_squared, length.samples->count, chirp_);
  at_least(matrix_, matrix_rows(length.layout->twiddles.block_lines));
}

double PairSpectra::screen_block(uint32_t block, PowerRows powers, float gate,
                                 std::vector<ScreenedSpike>& spikes) {
  return cpu::screen_block({*length_, chirp_, block, matrix_.data(), powers, gate, spikes});
}

const float* PairSpectra::autocorrelation(PowerRows powers, uint32_t spectrum) {
  if (length_->block_panels() == 1) return short_autocorrelation(powers, spectrum);
  static FftPlans<CosineTwiddles> all([](size_t length) { return CosineTwiddles(length); });
  const CosineTwiddles& twiddles = all.get(length_->fft_length);
  long_autocorrelation(twiddles, powers, matrix_.data(),
                       at_least(planes_, matrix_rows(twiddles.half.lines)));
  return floats(matrix_.data());
}

const float* PairSpectra::short_autocorrelation(PowerRows powers, uint32_t spectrum) {
  static FftPlans<FftwPlan<float>> plans(
      [](size_t length) { return FftwPlan<float>(FftwKind::kCosine, length); });
  const TransformTwiddles& twiddles = length_->layout->twiddles;
  const uint32_t first_line = spectrum * length_->fft_length / kLineLength;
  const uint32_t first_row = spectrum * length_->fft_length % kLineLength;
  float* in_order = floats(at_least(planes_, kLineLength));
  for (size_t row = 0; row < twiddles.line_bins; ++row) {
    std::copy_n(&powers.at(0, first_row + row)[first_line], twiddles.lines,
                in_order + row * twiddles.lines);
  }
  plans.get(length_->fft_length).run(in_order, floats(matrix_.data()));
  return floats(matrix_.data());
}

}  // namespace chirpgrid::cpu
