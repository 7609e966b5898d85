#include "tests/workunits/split/split_units.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "tests/support/temp_folder.h"
#include "workunits/dsp/dechirp.h"
#include "workunits/dsp/fft.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {
namespace {

std::vector<double> relative_powers(const std::vector<std::complex<double>>& values, size_t parts) {
  std::vector<double> powers(parts);
  for (size_t i = 0; i < values.size(); ++i) {
    powers[i * parts / values.size()] += std::norm(values[i]);
  }
  const double mean = std::reduce(powers.begin(), powers.end()) / static_cast<double>(parts);
  for (double& power : powers) power /= mean;
  return powers;
}

std::vector<std::complex<double>> spectrum_of(const std::vector<std::complex<double>>& samples) {
  std::vector<std::complex<double>> spectrum(samples.size());
  fourier_transform(samples, ExponentSign::kPositive, spectrum);
  return spectrum;
}

class ZeroMaskingReader : public LoopReader {
 public:
  using LoopReader::LoopReader;

  SampleBlock next() override {
    SampleBlock block = LoopReader::next();
    for (int64_t i = 0; i < std::ssize(block.samples); ++i) {
      if (block.samples[i] != 0.0F) continue;
      if (block.masked.empty() || block.masked.back().end() != i) block.masked.push_back({i, 0});
      ++block.masked.back().count;
    }
    return block;
  }
};

std::vector<PlacedUnit> split_all(StreamReader& reader, const StreamLayout& layout,
                                  unsigned threads) {
  const TempFolder scratch;
  SplitOptions options;
  options.scratch_folder = scratch.path();
  options.threads = threads;
  std::vector<PlacedUnit> units;
  split_stream(reader, layout, options,
               [&](SplitUnit made) { units.push_back({std::move(made)}); });
  return units;
}

}  // namespace

StreamLayout lay_out_one(const Stream& stream, const SearchSettings& settings,
                         FrequencyRange range) {
  return lay_out({&stream, 1}, settings, range).streams.front();
}

std::vector<PlacedUnit> split_samples(const IqSamples& samples, const StreamLayout& layout,
                                      unsigned threads, int64_t block) {
  LoopReader reader(samples, std::ssize(samples), block);
  return split_all(reader, layout, threads);
}

std::vector<PlacedUnit> split_masked_samples(const IqSamples& samples, const StreamLayout& layout,
                                             int64_t block) {
  ZeroMaskingReader reader(samples, std::ssize(samples), block);
  return split_all(reader, layout, 1);
}

double tone_power(const PlacedUnit& placed, const MadeUpTone& tone) {
  const ExactSamples samples = prepare_unit(placed.unit).samples;
  const v1::Band& band = placed.unit.band();
  const double rate_hz = band.sample_rate_hz();
  const ChirpPhase phase{
      .per_sample_squared = tone.drift_hz_per_s / 2 / (rate_hz * rate_hz),
      .per_sample = (tone.frequency_hz(placed.place.start_s) - band.base_frequency_hz()) / rate_hz};
  double power = 0;
  dechirped_powers(samples, 0, phase, samples.size(), {&power, 1});
  const double mean = energy_of(samples, 0, samples.size());
  return power / mean;
}

double weak_power(const StreamLayout& layout) {
  return 60.0 / layout.unit_samples / layout.decimation;
}

double loss_db(const PlacedUnit& placed, const StreamLayout& layout, const MadeUpTone& tone,
               const IqSamples& samples) {
  const double rate_hz = layout.stream.sample_rate_hz;
  const int64_t first = std::llround(placed.place.start_s * rate_hz);
  const int64_t count = int64_t{layout.unit_samples} * layout.decimation;
  std::complex<double> sum;
  for (int64_t i = first; i < std::min(first + count, std::ssize(samples)); ++i) {
    const double time_s = static_cast<double>(i) / rate_hz;
    sum += std::complex<double>(samples[i]) *
           std::polar(1.0, -2 * std::numbers::pi * tone.frequency_hz(time_s / 2) * time_s);
  }
  return 10 * std::log10(std::norm(sum) / static_cast<double>(count) / tone_power(placed, tone));
}

std::vector<double> windowed_spectrum(const v1::Unit& unit) {
  std::vector<std::complex<double>> samples = decode_samples(unit.samples());
  for (size_t i = 0; i < samples.size(); ++i) {
    const double cosine = std::cos(2 * std::numbers::pi * static_cast<double>(i) /
                                   static_cast<double>(samples.size()));
    samples[i] *= 0.21747 + cosine * (-0.45325 + cosine * (0.28256 - cosine * 0.04672));
  }
  return relative_powers(spectrum_of(samples), samples.size());
}

std::vector<double> power_by_frequency(const v1::Unit& unit, size_t parts) {
  return relative_powers(spectrum_of(decode_samples(unit.samples())), parts);
}

std::vector<double> power_by_time(const v1::Unit& unit, size_t parts) {
  return relative_powers(decode_samples(unit.samples()), parts);
}

}  // namespace chirpgrid
