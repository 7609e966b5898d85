#include "workunits/cutouts/cut.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>
#include <utility>

#include "workunits/cutouts/down_converter.h"
#include "workunits/dsp/fft.h"
#include "workunits/input_error.h"

namespace chirpgrid {
namespace {

// With these margins, a search of the cut has enough noise to measure, and room for its longest
// FFT.
constexpr double kCutMarginS = 60;
constexpr double kCutMarginHz = 2000;
constexpr double kCutMarginChannels = 1024;
constexpr double kFewestCutSpectra = 16;
constexpr double kMaxCutBytes = 512 << 20;

// It is lopsided, since a search takes a tone in the middle of a band for the receiver's DC line.
RecordedBand band_to_cut(const Signal& signal, const CutChoices& choices, double least_margin_hz) {
  if (const std::optional<double> width_hz = choices.bandwidth_hz)
    return {signal.frequency_hz - 0.45 * *width_hz, signal.frequency_hz + 0.55 * *width_hz};
  const double margin_hz = std::max({kCutMarginHz, least_margin_hz, 4 * signal.resolution_hz});
  return {signal.low_hz - margin_hz, signal.high_hz + 1.2 * margin_hz};
}

// Samples or spectra that follow each other evenly.
struct TimeSteps {
  double start_s = 0;
  double step_s = 0;
  int64_t count = 0;
  double step_bytes = 0;  // In the cut.
};

SampleRange steps_to_cut(const TimeSteps& steps, const Signal& signal, const CutChoices& choices) {
  const double margin_s = std::max(kCutMarginS, kFewestCutSpectra * steps.step_s);
  const auto step_at = [&](double time_s) {
    return std::clamp((time_s - steps.start_s) / steps.step_s, 0.0,
                      static_cast<double>(steps.count));
  };
  const double first = std::floor(step_at(choices.from_s.value_or(signal.first_s - margin_s)));
  const double end = std::ceil(step_at(choices.to_s.value_or(signal.last_s + margin_s)));
  if (first >= end) {
    throw InputError(fmt::format(
        "that range of time holds none of its samples, which run from "
        "{:.3f} to {:.3f} s",
        steps.start_s, steps.start_s + static_cast<double>(steps.count) * steps.step_s));
  }
  const double count = std::min(end - first, std::floor(kMaxCutBytes / steps.step_bytes));
  if (count < 1) throw InputError("one spectrum of that bandwidth is over 512 MiB");
  return {std::llround(std::clamp(step_at(signal.time_s) - count / 2, first, end - count)),
          std::llround(count)};
}

using ReadPolarisation = std::function<std::unique_ptr<StreamReader>(int, SampleRange)>;

CutVoltages cut_stream(const Stream& source, int polarisations, const ReadPolarisation& read,
                       const Signal& signal, const CutChoices& choices) {
  const DownConverter converter(source, band_to_cut(signal, choices, 0));
  CutVoltages cut{converter.output(), converter.flat_band(), {}};
  const double sample_s = 1 / cut.stream.sample_rate_hz;
  const double sample_bytes = static_cast<double>(sizeof(std::complex<float>)) * polarisations;
  const SampleRange range =
      steps_to_cut({source.start_s, sample_s, cut.stream.samples, sample_bytes}, signal, choices);
  cut.stream.start_s += static_cast<double>(range.first) * sample_s;
  cut.stream.samples = range.count;
  for (int i = 0; i < polarisations; ++i) {
    cut.polarisations.push_back(converter.run(range, *read(i, converter.input_of(range))));
  }
  return cut;
}

class HeldSamples final : public StreamReader {
 public:
  explicit HeldSamples(std::span<const std::complex<float>> samples) : samples_(samples) {}
  SampleBlock next() override { return {std::exchange(samples_, {}), {}}; }

 private:
  std::span<const std::complex<float>> samples_;
};

CutSpectra cut_source(const SpectraSource& source, const SpectraShape& whole, double start_s,
                      const Signal& signal, const CutChoices& choices) {
  const RecordedBand band = band_to_cut(signal, choices, kCutMarginChannels * whole.channel_hz);
  const auto channel_at = [&](double hz) {
    return std::llround(std::clamp((hz - whole.lowest_hz) / whole.channel_hz, 0.0,
                                   static_cast<double>(whole.channels - 1)));
  };
  const SampleRange channels{channel_at(band.low_hz),
                             channel_at(band.high_hz) - channel_at(band.low_hz) + 1};
  const SampleRange spectra = steps_to_cut({start_s, whole.spectrum_s, whole.spectra,
                                            static_cast<double>(sizeof(float) * channels.count)},
                                           signal, choices);
  CutSpectra cut{whole, start_s + static_cast<double>(spectra.first) * whole.spectrum_s,
                 std::vector<float>(spectra.count * channels.count)};
  cut.shape.channels = channels.count;
  cut.shape.spectra = spectra.count;
  cut.shape.lowest_hz += static_cast<double>(channels.first) * whole.channel_hz;
  source.read(spectra, channels, cut.powers);
  return cut;
}

class HeldRows final : public SpectraSource {
 public:
  explicit HeldRows(const std::vector<UnitRow>& rows) : rows_(rows) {}

  void read(SampleRange spectra, SampleRange channels, std::span<float> powers) const override {
    auto power = powers.begin();
    for (const UnitRow& row : std::span(rows_).subspan(spectra.first, spectra.count)) {
      const auto scatter = static_cast<float>(std::sqrt(2 / row.degrees_of_freedom));
      for (const float sigmas : std::span(row.values).subspan(channels.first, channels.count)) {
        *power++ = 1 + scatter * sigmas;
      }
    }
  }

 private:
  const std::vector<UnitRow>& rows_;
};

// A tone is sharpest if it drifts by one channel in one spectrum. Bursts need their own FFT.
int64_t telling_fft_length(const Stream& stream, const Signal& signal) {
  constexpr double kShortestFft = 16;
  const bool is_bursts = signal.period_s > 0;
  const double length_s = std::min({stream.duration_s() / kFewestCutSpectra,
                                    1 / std::sqrt(std::abs(signal.drift_hz_per_s)),
                                    is_bursts ? 1 / signal.resolution_hz : kCutMarginS});
  return static_cast<int64_t>(std::bit_floor(
      static_cast<uint64_t>(std::max(length_s * stream.sample_rate_hz, kShortestFft))));
}

// Of unit mean power.
std::vector<float> hann_window(int64_t length) {
  std::vector<float> window(length);
  for (int64_t i = 0; i < length; ++i) {
    const double sine =
        std::sin(std::numbers::pi * (static_cast<double>(i) + 0.5) / static_cast<double>(length));
    window[i] = static_cast<float>(std::sqrt(8.0 / 3) * sine * sine);
  }
  return window;
}

// `lowest_bin` of the FFT becomes channel 0.
void fill_powers(const CutVoltages& voltages, int64_t lowest_bin, const std::vector<float>& window,
                 CutSpectra& cut) {
  const int64_t length = std::ssize(window);
  std::vector<std::complex<float>> tapered(length);
  std::vector<std::complex<float>> bins(length);
  cut.powers.assign(cut.shape.spectra * cut.shape.channels, 0);
  for (const std::vector<std::complex<float>>& samples : voltages.polarisations) {
    for (int64_t row = 0; row < cut.shape.spectra; ++row) {
      std::transform(window.begin(), window.end(), samples.begin() + row * length, tapered.begin(),
                     std::multiplies());
      fourier_transform(tapered, ExponentSign::kNegative, bins);
      for (int64_t i = 0; i < cut.shape.channels; ++i) {
        cut.powers[row * cut.shape.channels + i] +=
            std::norm(bins[(lowest_bin + i) & (length - 1)]) / static_cast<float>(length);
      }
    }
  }
}

// A window costs a weak tone 1.8 dB. Without one, a line of 35 dB has skirts that pass the noise
// for 18 channels on each side.
bool has_strong_line(const CutSpectra& cut) {
  constexpr double kStrongPower = 3000;
  const auto middle = cut.powers.begin() + cut.shape.spectra / 2 * cut.shape.channels;
  return std::ranges::max(cut.powers) >
         kStrongPower * noise_level({middle, middle + cut.shape.channels}, 1);
}

}  // namespace

CutVoltages cut_voltages(Recording& recording, size_t stream, const Signal& signal,
                         const CutChoices& choices) {
  const std::vector<Stream>& streams = recording.description().streams;
  const Stream& home = streams.at(stream);
  std::vector<size_t> polarisations;
  for (size_t i = 0; i < streams.size(); ++i) {
    if (streams[i].channel == home.channel && streams[i].segment == home.segment)
      polarisations.push_back(i);
  }
  const auto read = [&](int i, SampleRange range) {
    return recording.read(polarisations[i], range);
  };
  return cut_stream(home, static_cast<int>(polarisations.size()), read, signal, choices);
}

CutVoltages cut_voltages(const Cutout& unit, const CutChoices& choices) {
  const Stream stream{
      .sample_rate_hz = unit.rate_hz(),
      .center_frequency_hz = unit.lowest_hz() + unit.rate_hz() / 2,
      .start_s = unit.frame.start_s,
      .samples = std::min<int64_t>(std::llround(unit.span().length_s() * unit.rate_hz()),
                                   std::ssize(unit.samples))};
  // A unit's samples turn the other way, and about its base frequency.
  const double turns =
      (unit.band.base_frequency_hz() - stream.center_frequency_hz) / unit.rate_hz();
  std::vector<std::complex<float>> samples(stream.samples);
  for (int64_t i = 0; i < stream.samples; ++i) {
    const double phase = 2 * std::numbers::pi * std::fmod(turns * static_cast<double>(i), 1);
    samples[i] = std::conj(unit.samples[i]) * std::polar(1.0, phase);
  }
  const auto read = [&](int /*polarisation*/, SampleRange range) {
    return std::make_unique<HeldSamples>(std::span(samples).subspan(range.first, range.count));
  };
  return cut_stream(stream, 1, read, unit.signal, choices);
}

CutSpectra cut_spectra(const Recording& filterbank, const Signal& signal,
                       const CutChoices& choices) {
  return cut_source(*filterbank.spectra(), filterbank.description().spectra.value(), 0, signal,
                    choices);
}

CutSpectra cut_spectra(const std::vector<UnitRow>& unit, const Signal& signal,
                       const CutChoices& choices) {
  const UnitRow& first = unit.at(0);
  const SpectraShape shape{.channels = first.bins(),
                           .spectra = std::ssize(unit),
                           .lowest_hz = first.low_hz,
                           .channel_hz = first.bin_hz,
                           .spectrum_s = first.length_s,
                           .stored_falling = true,
                           .fine_channels = std::nullopt};
  return cut_source(HeldRows(unit), shape, first.start_s, signal, choices);
}

CutSpectra spectra_of(const CutVoltages& voltages, const Signal& signal) {
  const Stream& stream = voltages.stream;
  const int64_t length = telling_fft_length(stream, signal);
  if (stream.samples < length) throw InputError("it is too short for one spectrum");
  const double channel_hz = stream.sample_rate_hz / static_cast<double>(length);
  const auto bin_at = [&](double hz) {
    return static_cast<int64_t>(std::ceil((hz - stream.center_frequency_hz) / channel_hz));
  };
  const int64_t lowest = bin_at(voltages.flat.low_hz);
  const int64_t channels = std::clamp<int64_t>(bin_at(voltages.flat.high_hz) - lowest, 1, length);
  CutSpectra cut{
      {.channels = channels,
       .spectra = stream.samples / length,
       .lowest_hz = stream.center_frequency_hz + static_cast<double>(lowest) * channel_hz,
       .channel_hz = channel_hz,
       .spectrum_s = 1 / channel_hz,
       .stored_falling = true,  // As Breakthrough Listen's tools expect.
       .fine_channels = std::nullopt},
      stream.start_s,
      {}};
  fill_powers(voltages, lowest, std::vector<float>(length, 1), cut);
  if (has_strong_line(cut)) fill_powers(voltages, lowest, hann_window(length), cut);
  return cut;
}

}  // namespace chirpgrid
