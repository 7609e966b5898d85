#include "workunits/dsp/clean/sources/speech.h"

#include "workunits/dsp/clean/tracks/baseband.h"

namespace chirpgrid::clean {
namespace {

constexpr double kSpeechBandHz = 2500;  // Both sidebands have most of their power within it.
constexpr double kSyllableS = 0.125;
constexpr double kSyllableSigmas = 4.5;  // Noise passes it in one syllable of 300,000.
constexpr size_t kLeastSyllables = 2;
constexpr double kLeastVoicedCn0Hz =
    1000;  // The speech of a weaker carrier is far under the noise.
constexpr double kMostVoicedOverLine = 2;

// What is left of keying or data is in phase too.
bool may_be_voiced(const Band& band, const MeasuredTrack& carrier) {
  const Track& track = carrier.track;
  return !track.beat && !track.comb && track.edges.size() <= kMostChanceEdges &&
         !is_brief(band, track) && 2 * notch_half_width(track) < band.per_sample(kSidebandHz) &&
         carrier.history.on_ratio > band.per_sample(kLeastVoicedCn0Hz) &&
         carrier.history.on_ratio < kMostVoicedOverLine * carrier.line_ratio();
}

// How much more power they have along the carrier than across it, or 0 if noise could give that.
double power_in_phase(std::span<const Sample> values, std::complex<double> carrier) {
  std::complex<double> sum;
  double squares = 0;
  for (const Sample value : values) {
    sum += value * value;
    squares += std::pow(std::norm(value), 2);
  }
  const double excess = (sum * std::polar(1.0, -2 * std::arg(carrier))).real();
  return excess > kSyllableSigmas * std::sqrt(squares / 2) ? excess / std::ssize(values) : 0;
}

}  // namespace

std::optional<Crowd> speech_round(const Band& band, const MeasuredTrack& carrier) {
  if (!may_be_voiced(band, carrier)) return std::nullopt;
  const Track& track = carrier.track;
  const double width = std::min(band.per_sample(kSpeechBandHz), 1.0);
  const int64_t block = std::llround(1 / width);
  const int64_t count = std::max<int64_t>(std::llround(kSyllableS * band.rate_hz) / block, 1);
  const std::vector<Sample> values = still_blocks(band, track.path, track.range, block);
  std::vector<Patch> syllables;
  for (int64_t i = 0; i + count <= std::ssize(values); i += count) {
    const SampleRange range{track.range.first + i * block, count * block};
    const int64_t middle = range.first + range.count / 2;
    Sample amplitude;
    track.envelope.evaluate(middle, {&amplitude, 1});
    const double power = power_in_phase(std::span(values).subspan(i, count), amplitude);
    if (power == 0) continue;
    const double frequency = wrapped_frequency(track.path.frequency_at(1.0 * middle));
    syllables.push_back({.box = {1.0 * range.first, 1.0 * range.end(), frequency - width / 2,
                                 frequency + width / 2},
                         .time = 1.0 * middle,
                         .frequency = frequency,
                         .ratio = 2 * power / (width * carrier.noise),
                         .length = std::max<int64_t>(range.count / 4, 1)});
  }
  if (syllables.size() < kLeastSyllables) return std::nullopt;
  Box box = syllables.front().box;
  box.enclose(syllables.back().box);
  return Crowd{box, std::move(syllables)};
}

}  // namespace chirpgrid::clean
