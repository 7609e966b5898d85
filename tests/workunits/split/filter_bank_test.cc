#include "workunits/split/filter_bank.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "tests/workunits/split/instruction_sets.h"
#include "tests/workunits/split/split_units.h"
#include "workunits/dsp/filters/band_filter.h"
#include "workunits/split/tile_reader.h"

namespace chirpgrid {
namespace {

// The definition of one frame of one band, in double precision.
std::complex<double> direct_sum(const StreamLayout& layout, const IqSamples& samples, int band,
                                int64_t frame) {
  const std::vector<float> taps = band_filter_taps(layout.decimation);
  std::complex<double> sum;
  for (int64_t tap = 0; tap < std::ssize(taps); ++tap) {
    const int64_t index = frame * layout.decimation + tap;
    const auto turns = static_cast<double>((layout.first_channel + band) * index % layout.channels);
    sum += std::polar<double>(1, -2 * std::numbers::pi * turns / layout.channels) *
           (double{taps[tap]} * std::complex<double>(samples[index]));
  }
  return sum;
}

void expect_second_tile_as_defined(double rate_hz) {
  const StreamLayout layout = lay_out_one(made_up_stream(rate_hz, 10));
  const FilterBank bank(layout);
  const Tiling tiling(layout);
  const IqSamples samples = white_noise(bank.input_of(1).end(), 1);
  LoopReader reader(samples, std::ssize(samples), 1001);
  TileReader input(reader, std::ssize(samples), bank.columns());
  TileWork work;
  for (const int tile : {0, 1}) {
    work.tile = tile;
    input.read(bank.input_of(tile), bank.input_of(tile + 1).first, work.input);
  }
  with_each_instruction_set([&] {
    EXPECT_NEAR(bank.run(work), 1, 0.2);
    for (const int band : {0, layout.bands / 2 + 1, layout.bands - 1}) {
      for (const int64_t frame : {int64_t{0}, int64_t{3}, int64_t{77}, tiling.frames() - 1}) {
        const Packet& packet = work.packets[band * tiling.packets_a_band + frame / kPacketFrames];
        const std::complex<double> parts(packet.parts[frame % kPacketFrames * 2],
                                         packet.parts[frame % kPacketFrames * 2 + 1]);
        const std::complex<double> right =
            direct_sum(layout, samples, band, tiling.frames() + frame);
        // Rounding to 16 bits leaves up to 0.71 of a step.
        EXPECT_LT(std::abs(parts - right / double{packet.scale}), 0.8)
            << rate_hz << " Hz, band " << band << ", frame " << frame;
      }
    }
  });
}

TEST(FilterBank, GivesTheDirectSumWithEachInstructionSet) {
  for (const double rate_hz : {19000, 48000, 250000, 2400000}) {
    expect_second_tile_as_defined(rate_hz);
  }
}

// The frequency is in units of the band's rate.
double gain_of(const std::vector<float>& taps, int decimation, double frequency) {
  std::complex<double> gain;
  for (int tap = 0; tap < std::ssize(taps); ++tap) {
    gain +=
        std::polar(1.0, 2 * std::numbers::pi * frequency * tap / decimation) * double{taps[tap]};
  }
  return std::abs(gain);
}

TEST(BandFilter, StopsAllThatWouldAliasIntoAUnit) {
  for (const int decimation : {2, 3, 5, 26, 252}) {
    const std::vector<float> taps = band_filter_taps(decimation);
    const int stride = decimation > 100 ? 7 : 1;
    for (int step = -449; step < 450; step += stride) {
      const double frequency = step * 0.001;
      const double outside = std::max(std::abs(frequency) - kUsableHalfWidth, 0.0);
      const double fade = (1 + std::cos(std::numbers::pi * outside / kFadeWidth)) / 2;
      const double whitening = fade / gain_of(taps, decimation, frequency);
      for (const int image : {1, decimation / 2}) {
        ASSERT_LT(20 * std::log10(whitening * gain_of(taps, decimation, frequency + image)), -130)
            << frequency + image << " at " << decimation;
      }
    }
  }
}

TEST(BandFilter, HasTheGainsThatWhiteningUndoesAtAnyDecimation) {
  const std::vector<float> gains = band_filter_gains(100);
  for (const int decimation : {2, 7, 2000}) {
    const std::vector<float> taps = band_filter_taps(decimation);
    for (int point = 5; point <= 95; ++point) {
      EXPECT_NEAR(gain_of(taps, decimation, point * 0.01 - 0.5) / gains[point], 1, 1e-4) << point;
    }
  }
}

}  // namespace
}  // namespace chirpgrid
