#include "workunits/dsp/filters/block_filter.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "tests/workunits/split/instruction_sets.h"
#include "workunits/dsp/fft.h"

namespace chirpgrid::split {
namespace {

constexpr int kBins = BlockFilter::kLength;

struct BlockInput {
  std::vector<Packet> packets{BlockFilter::kJobInput / kPacketFrames};
  std::vector<float> scales = std::vector<float>(BlockFilter::kJobInput / BlockFilter::kScaleRun);
  std::vector<float> gains = std::vector<float>(kBins);
  std::vector<float> fills = std::vector<float>(kBins);
};

std::vector<std::complex<float>> run_block_filter(const BlockInput& input) {
  const BlockFilter filter;
  std::vector<ComplexX8> work(BlockFilter::kWorkGroups);
  std::vector<std::complex<float>> out(BlockFilter::kJobYield);
  filter.run({input.packets.data(),
              input.scales.data(),
              filter.arrange(input.gains, input.fills),
              {1, 2},
              work.data(),
              out.data()});
  return out;
}

// The definition of one block, with its margins, in double precision.
std::vector<std::complex<double>> filtered_by_fftw(const BlockInput& input, size_t first) {
  std::vector<std::complex<double>> samples;
  for (size_t i = first; i < first + kBins; ++i) {
    const int16_t* parts = &input.packets[i / kPacketFrames].parts[i % kPacketFrames * 2];
    samples.push_back(std::complex<double>(parts[0], parts[1]) *
                      double{input.scales[i / BlockFilter::kScaleRun]});
  }
  std::vector<std::complex<double>> bins(kBins);
  fourier_transform(samples, ExponentSign::kNegative, bins);
  for (int bin = 0; bin < kBins; ++bin) bins[bin] *= input.gains[(bin + kBins / 2) % kBins] / kBins;
  fourier_transform(bins, ExponentSign::kPositive, samples);
  return samples;
}

TEST(BlockFilter, GivesEachBlocksConvolution) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> share;
  BlockInput input;
  for (Packet& packet : input.packets) {
    std::ranges::generate(packet.parts, [&] { return static_cast<int16_t>(random()); });
  }
  std::ranges::generate(input.scales, [&] { return share(random) / 32768; });
  std::ranges::generate(input.gains, [&] { return share(random); });
  with_each_instruction_set([&] {
    const std::vector<std::complex<float>> out = run_block_filter(input);
    for (size_t first = 0; first < out.size(); first += BlockFilter::kBlockYield) {
      const std::vector<std::complex<double>> right = filtered_by_fftw(input, first);
      for (size_t i = 0; i < BlockFilter::kBlockYield; ++i) {
        ASSERT_LT(std::abs(std::complex<double>(out[first + i]) - right[BlockFilter::kMargin + i]),
                  1e-6)
            << first + i;
      }
    }
  });
}

TEST(BlockFilter, FillsOnlyTheBinsAskedForWithFreshNoise) {
  BlockInput input;
  std::fill(input.fills.begin() + kBins / 2, input.fills.begin() + 3 * kBins / 4, 2.0F);
  with_each_instruction_set([&] {
    const std::vector<std::complex<float>> out = run_block_filter(input);
    const std::span first_block = std::span(out).first(kBins / 2);
    std::vector<std::complex<float>> bins(first_block.size());
    fourier_transform(first_block, ExponentSign::kNegative, bins);
    double inside = 0;
    double outside = 0;
    std::complex<double> echo;
    for (size_t i = 0; i < bins.size(); ++i) {
      (i < bins.size() / 4 ? inside : outside) += std::norm(bins[i] * (2.0F / kBins));
      echo += out[i] * std::conj(out[i + BlockFilter::kBlockYield]) * (2.0F / kBins);
    }
    EXPECT_NEAR(inside, 1, 0.12);
    EXPECT_LT(outside, 0.01);
    EXPECT_LT(std::abs(echo), 0.15);
  });
}

}  // namespace
}  // namespace chirpgrid::split
