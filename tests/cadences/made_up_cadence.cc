#include "tests/cadences/made_up_cadence.h"

#include <fmt/core.h>

#include <cmath>
#include <complex>
#include <fstream>
#include <numbers>
#include <random>
#include <span>

#include "common/utc.h"
#include "tests/workunits/recordings/made_up_files.h"
#include "tests/workunits/recordings/made_up_filterbanks.h"

namespace chirpgrid {
namespace {

constexpr double kNoonMjd = 60000.5;
constexpr double kNoonUnixS = 1677326400;
constexpr double kFineChannelHz = 2.794;
constexpr double kFineSpectrumS = 18.25;
constexpr double kFineDegreesOfFreedom = 204;

double cn0_in(const Transmitter& transmitter, int scan) {
  return transmitter.cn0_hz[scan % transmitter.cn0_hz.size()];
}

// A tone's power in a plain FFT, by channels from its frequency.
void add_sinc_squared(double channel, double power, std::span<float> spectrum) {
  constexpr int kReach = 8;
  const int64_t end = std::min<int64_t>(std::llround(channel) + kReach + 1, std::ssize(spectrum));
  for (int64_t i = std::max<int64_t>(std::llround(channel) - kReach, 0); i < end; ++i) {
    const double angle = std::numbers::pi * (static_cast<double>(i) - channel) + 1e-9;
    spectrum[i] += static_cast<float>(power * std::pow(std::sin(angle) / angle, 2));
  }
}

std::string filterbank_scan(const MadeUpCadence& cadence, int scan, const std::string& source,
                            std::mt19937_64& random) {
  constexpr int kFftsASpectrum = 51;
  const auto channels = static_cast<int32_t>(cadence.width_hz / kFineChannelHz);
  std::string file =
      sigproc_header({{"source_name", source},
                      {"nchans", channels},
                      {"fch1", cadence.low_hz / 1e6},
                      {"foff", kFineChannelHz / 1e6},
                      {"tsamp", kFineSpectrumS},
                      {"tstart", kNoonMjd + (cadence.start_s + cadence.start_of(scan)) / 86400}});
  std::gamma_distribution<float> noise(kFineDegreesOfFreedom / 2, 2 / kFineDegreesOfFreedom);
  std::vector<float> spectrum(channels);
  for (int row = 0; row < std::lround(cadence.scan_s / kFineSpectrumS); ++row) {
    for (float& power : spectrum) power = noise(random);
    for (const Transmitter& one : cadence.transmitters) {
      for (int i = 0; i < kFftsASpectrum && cn0_in(one, scan) > 0; ++i) {
        const double time_s =
            cadence.start_of(scan) + (row + (i + 0.5) / kFftsASpectrum) * kFineSpectrumS;
        add_sinc_squared(one.frequency_hz(time_s, scan) / kFineChannelHz,
                         cn0_in(one, scan) / kFineChannelHz / kFftsASpectrum, spectrum);
      }
    }
    file += bytes_of(spectrum);
  }
  return file;
}

// A tone's frequency is held through a few samples, which is far quicker and costs it nothing.
void add_tone(const MadeUpCadence& cadence, int scan, const Transmitter& tone,
              std::span<std::complex<double>> samples) {
  constexpr size_t kHeldSamples = 32;
  const double rate_hz = cadence.width_hz;
  std::complex<double> phasor = std::sqrt(cn0_in(tone, scan) / rate_hz);
  for (size_t first = 0; first < samples.size(); first += kHeldSamples) {
    const double time_s =
        cadence.start_of(scan) + (static_cast<double>(first) + (kHeldSamples - 1) / 2.0) / rate_hz;
    const std::complex<double> step =
        std::polar(1.0, 2 * std::numbers::pi * (tone.frequency_hz(time_s, scan) / rate_hz - 0.5));
    for (size_t i = first; i < std::min(first + kHeldSamples, samples.size()); ++i)
      samples[i] += phasor *= step;
  }
}

std::string voltage_scan(const MadeUpCadence& cadence, int scan, const std::string& source,
                         std::mt19937_64& random) {
  constexpr double kNoiseSteps = 200;
  const double rate_hz = cadence.width_hz;
  std::normal_distribution<double> noise(0, std::sqrt(0.5));
  std::vector<std::complex<double>> samples(std::llround(cadence.scan_s * rate_hz));
  for (std::complex<double>& sample : samples) sample = {noise(random), noise(random)};
  for (const Transmitter& one : cadence.transmitters) {
    if (cn0_in(one, scan) > 0) add_tone(cadence, scan, one, samples);
  }
  std::vector<int16_t> parts;
  for (const std::complex<double>& sample : samples) {
    for (const double part : {sample.real(), sample.imag()})
      parts.push_back(static_cast<int16_t>(std::lround(kNoiseSteps * part)));
  }
  return dada_block(
      {{"SOURCE", source},
       {"UTC_START", utc_text(kNoonUnixS + cadence.start_s + cadence.start_of(scan), "%F-%T")},
       {"FREQ", fmt::format("{}", (cadence.low_hz + rate_hz / 2) / 1e6)},
       {"BW", fmt::format("{}", rate_hz / 1e6)},
       {"TSAMP", fmt::format("{}", 1e6 / rate_hz)}},
      bytes_of(parts));
}

}  // namespace

Transmitter on_a_line(double middle_hz, double middle_s, double drift_hz_per_s,
                      std::vector<double> cn0_hz) {
  return {[=](double time_s, int) { return middle_hz + drift_hz_per_s * (time_s - middle_s); },
          std::move(cn0_hz)};
}

Transmitter shifted(Transmitter transmitter, std::vector<double> offsets_hz) {
  return {
      [line = std::move(transmitter.frequency_hz), offsets = std::move(offsets_hz)](
          double time_s, int scan) { return line(time_s, scan) + offsets[scan % offsets.size()]; },
      std::move(transmitter.cn0_hz)};
}

std::vector<std::string> MadeUpCadence::write(const std::filesystem::path& folder) const {
  std::filesystem::create_directories(folder);
  std::mt19937_64 random(seed);
  std::vector<std::string> paths;
  for (int scan = 0; scan < scans; ++scan) {
    const std::string source = scan % 2 == 0 ? target : std::string(1, "BCD"[scan / 2 % 3]);
    paths.push_back(folder / fmt::format("{}{}.{}", target, scan, of_voltages ? "dada" : "fil"));
    std::ofstream(paths.back(), std::ios::binary)
        << (of_voltages ? voltage_scan : filterbank_scan)(*this, scan, source, random);
  }
  return paths;
}

}  // namespace chirpgrid
