#include "workunits/seti/exact/prepared_unit.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>

#include "workunits/dsp/fft.h"
#include "workunits/dsp/wide_vectors.h"

namespace chirpgrid {
namespace {

// Less than this share of a block's power is only rounding. Normalising would blow it up into noise
// that differs between machines, and float32 could not hold it.
constexpr double kSilence = 1e-20;

// sums[i] = values[i] + ... + values[i + width - 1]. A window is the tail of one aligned stretch
// plus the head of the next, so nothing is subtracted and a carrier leaves no residue behind it.
void sum_windows(std::span<const double> values, size_t width, std::span<double> sums) {
  for (size_t first = 0; first + width <= values.size(); first += width) {
    const size_t heads = std::min(width, values.size() - first - width + 1);
    std::fill_n(&sums[first], width, 0.0);
    double tail = 0;
    double head = 0;
    // Each sum waits on its last addition, so the two take turns.
    for (size_t i = 1; i <= width; ++i) {
      sums[first + width - i] += tail += values[first + width - i];
      if (i < heads) sums[first + i] += head += values[first + width + i - 1];
    }
  }
}

double levelling_gain(double energy) { return energy > 0 ? std::sqrt(2 / energy) : 0; }

CHIRPGRID_WIDE_VECTORS double energy_of_levels(std::string_view levels) {
  constexpr size_t kTermsInPart = 1 << 16;  // Their squares fit an int.
  double energy = 0;
  for (size_t first = 0; first < levels.size(); first += kTermsInPart) {
    int32_t sum = 0;
    for (const char level : levels.substr(first, kTermsInPart))
      sum += static_cast<int8_t>(level) * static_cast<int8_t>(level);
    energy += sum;
  }
  return energy;
}

// A window as wide as its block gives all bins one gain, which needs no transform.
void level_blocks(size_t length, std::vector<std::complex<double>>& samples) {
  for (size_t first = 0; first < samples.size(); first += length) {
    const auto block = std::span(samples).subspan(first, length);
    const double gain = levelling_gain(energy_of(samples, first, length));
    for (std::complex<double>& sample : block) sample *= gain;
  }
}

}  // namespace

void smooth_baseline(const v1::NarrowbandSearch& search,
                     std::vector<std::complex<double>>& samples) {
  const size_t length = search.smoothing_block_length();
  const size_t half = length / 2;
  const size_t width = search.smoothing_window_length();
  if (width == length) return level_blocks(length, samples);
  const double gain = 1.0 / static_cast<double>(length);
  std::vector<std::complex<double>> spectrum(length);
  std::vector<double> powers(length);  // From the most negative frequency up.
  std::vector<double> sums(length);
  std::vector<double> gains(length);
  const double tiny = 1e-290;  // Spares the loop a branch, and silence a division by 0.
  for (size_t first = 0; first < samples.size(); first += length) {
    const auto block = std::span(samples).subspan(first, length);
    fourier_transform(block, ExponentSign::kPositive, spectrum);
    for (size_t k = 0; k < half; ++k) {
      powers[k] = std::norm(spectrum[half + k]);
      powers[half + k] = std::norm(spectrum[k]);
    }
    sum_windows(powers, width, sums);
    const double silence = kSilence * std::reduce(powers.begin(), powers.end());
    // SETI@home's window does not wrap round, and lies one bin off centre.
    const std::span centred(&gains[width / 2 - 1], length - width + 1);
    for (size_t start = 0; start < centred.size(); ++start) {
      const double sum = sums[start];
      centred[start] =
          (sum > silence ? gain : 0) * std::sqrt(2 * static_cast<double>(width) / (sum + tiny));
    }
    std::fill(gains.data(), centred.data(), centred.front());
    std::fill(centred.data() + centred.size(), gains.data() + length, centred.back());
    for (size_t k = 0; k < half; ++k) {
      spectrum[half + k] *= gains[k];
      spectrum[k] *= gains[half + k];
    }
    fourier_transform(spectrum, ExponentSign::kNegative, block);
    for (std::complex<double>& sample : block) {
      if (std::norm(sample) < kSilence * gain) sample = 0;
    }
  }
}

PreparedUnit prepare_unit(v1::Unit unit) {
  PreparedUnit prepared;
  prepared.plan = make_plan(unit);
  if (unit.samples().encoding() == v1::Samples::COMPLEX_INT8 &&
      unit.narrowband().smoothing_window_length() == unit.samples().count()) {
    check_samples(unit.samples());
    const double gain = levelling_gain(energy_of_levels(unit.samples().data()));
    prepared.samples = {std::move(*unit.mutable_samples()->mutable_data()), gain};
  } else {
    prepared.samples = decode_samples(unit.samples());
    smooth_baseline(unit.narrowband(), prepared.samples.values());
  }
  unit.mutable_samples()->clear_data();
  prepared.settings = std::move(unit);
  return prepared;
}

}  // namespace chirpgrid
