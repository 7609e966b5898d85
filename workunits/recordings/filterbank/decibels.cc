// Some programs store powers in decibels, and no header says so. Noise tells them apart. Powers
// have a long tail upwards, and their logarithms have one downwards, with a skew that is about
// minus their standard deviation in natural logarithms.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "workunits/recordings/filterbank/filterbank.h"

namespace chirpgrid::recordings {
namespace {

constexpr float kLogarithmADecibel = std::numbers::ln10_v<float> / 10;
constexpr float kMostDecibels = 350;  // A float holds no greater power.

struct BlockMoments {
  double variance = 0;
  double third = 0;
};

// Of what is left once each spectrum's and each channel's mean is taken out.
BlockMoments moments_of_block(const float* first, int64_t stride, int64_t height, int64_t width) {
  std::vector<double> rows(height);
  std::vector<double> columns(width);
  const auto count = static_cast<double>(height * width);
  double all = 0;
  for (int64_t i = 0; i < height * width; ++i) {
    const double value = first[i / width * stride + i % width];
    rows[i / width] += value / static_cast<double>(width);
    columns[i % width] += value / static_cast<double>(height);
    all += value / count;
  }
  BlockMoments moments;
  for (int64_t i = 0; i < height * width; ++i) {
    const double rest =
        first[i / width * stride + i % width] - rows[i / width] - columns[i % width] + all;
    moments.variance += rest * rest;
    moments.third += rest * rest * rest;
  }
  // These allow for the noise that went with the means.
  return {moments.variance / static_cast<double>((height - 1) * (width - 1)),
          moments.third * count /
              static_cast<double>((height - 1) * (height - 2) * (width - 1) * (width - 2))};
}

bool holds_decibels(const Filterbank& file) {
  constexpr int64_t kSampledValues = 1 << 17;
  constexpr int64_t kBlockSide = 16;
  constexpr double kSureSigmas = 5;
  if (file.type.number != SampleType::Number::kFloat || file.spectra < 4 ||
      file.channels < kBlockSide) {
    return false;
  }
  const int64_t width = std::min(file.channels, kSampledValues / kBlockSide);
  const int64_t height = std::min(file.spectra, kSampledValues / width);
  std::vector<float> values(static_cast<size_t>(width * height));
  file.powers->sum_ifs({{0, height}, {0, 1}, {std::min(file.channels - width, width), width}},
                       {values.data(), width});
  const auto is_too_great = [](float value) {
    return std::isfinite(value) && value > kMostDecibels;
  };
  if (std::ranges::any_of(values, is_too_great)) return false;

  const int64_t block_height = std::min(height, kBlockSide);
  std::vector<BlockMoments> blocks;
  for (int64_t row = 0; row + block_height <= height; row += block_height) {
    for (int64_t column = 0; column + kBlockSide <= width; column += kBlockSide) {
      const BlockMoments block =
          moments_of_block(&values[row * width + column], width, block_height, kBlockSide);
      if (block.variance > 0) blocks.push_back(block);
    }
  }
  if (blocks.empty()) return false;
  // Medians, since signals and dropouts spoil some blocks.
  const auto median_of = [&](double BlockMoments::*moment) {
    std::ranges::sort(blocks, {}, moment);
    return blocks[blocks.size() / 2].*moment;
  };
  const double deviation = std::sqrt(median_of(&BlockMoments::variance));
  const double skew = median_of(&BlockMoments::third) / std::pow(deviation, 3);
  const double error =
      std::sqrt(10.0 / static_cast<double>(std::ssize(blocks) * (block_height - 2) * kBlockSide));
  const double of_expected = -skew / (deviation * kLogarithmADecibel);
  return skew < -kSureSigmas * error && of_expected > 0.5 && of_expected < 2;
}

class DecibelPowers final : public StoredPowers {
 public:
  explicit DecibelPowers(std::unique_ptr<StoredPowers> stored) : stored_(std::move(stored)) {}

  void sum_ifs(const PowerBox& box, PowerTarget target) const override {
    const int64_t width = box.channels.count;
    std::vector<float> decibels(static_cast<size_t>(box.spectra.count * width));
    for (int64_t index = 0; index < box.ifs.count; ++index) {
      stored_->sum_ifs({box.spectra, {box.ifs.first + index, 1}, box.channels},
                       {decibels.data(), width});
      for (int64_t i = 0; i < std::ssize(decibels); ++i) {
        const PowerTarget to = target.at(i / width, index, i % width);
        *to.first = (to.adds ? *to.first : 0) + std::exp(decibels[i] * kLogarithmADecibel);
      }
    }
  }
  [[nodiscard]] int64_t channels_stored_together() const override {
    return stored_->channels_stored_together();
  }

 private:
  std::unique_ptr<StoredPowers> stored_;
};

}  // namespace

void convert_any_decibels(Filterbank& file) {
  if (!holds_decibels(file)) return;
  file.powers = std::make_unique<DecibelPowers>(std::move(file.powers));
  file.description.inferred.emplace_back(
      "its values are taken as decibels, since their noise is skewed as that of logarithms is");
}

}  // namespace chirpgrid::recordings
