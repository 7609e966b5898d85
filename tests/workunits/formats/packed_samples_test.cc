#include "workunits/formats/packed_samples.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace chirpgrid {
namespace {

std::string rounded_noise(size_t size_bytes, double deviation_steps) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, deviation_steps);
  std::string samples(size_bytes, '\0');
  for (char& part : samples) part = static_cast<char>(std::lround(noise(random)));
  return samples;
}

TEST(PackedSamples, NoisePacksToTheEstimateAndABurstIsNotClipped) {
  for (const double steps : {2.5, 4.0, 6.0}) {
    std::string samples = rounded_noise(1 << 18, steps);
    samples.replace(1000, 4, "\x7f\x81\x60\x90");
    const std::string packed = pack_samples(samples);
    EXPECT_NEAR(packed.size(), packed_noise_bytes(1 << 18, steps), 0.01 * packed.size()) << steps;
    EXPECT_TRUE(unpack_samples(packed, samples.size()) == samples);
  }
}

TEST(PackedSamples, WhatWouldNotShrinkStaysAsItIs) {
  for (const std::string& samples : {rounded_noise(10000, 200), std::string(), std::string("x")}) {
    EXPECT_TRUE(pack_samples(samples) == samples);
    EXPECT_TRUE(unpack_samples(samples, 10000) == samples);
  }
}

TEST(PackedSamples, SamplesThatAreAFrameThemselvesComeBack) {
  const std::string samples = pack_samples(rounded_noise(10000, 2.5));
  EXPECT_TRUE(unpack_samples(pack_samples(samples), 10000) == samples);
}

TEST(PackedSamples, AFrameThatIsTooLargeOrNotWholeIsNotUnpacked) {
  const std::string packed = pack_samples(std::string(1 << 20, '\0'));
  ASSERT_LT(packed.size(), 100);
  EXPECT_TRUE(unpack_samples(packed, (1 << 20) - 1) == packed);
  for (const std::string& damaged : {packed.substr(0, packed.size() - 1), packed + packed})
    EXPECT_TRUE(unpack_samples(damaged, 4 << 20) == damaged);
}

}  // namespace
}  // namespace chirpgrid
