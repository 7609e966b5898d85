#include "workunits/dsp/fft.h"

#include <gtest/gtest.h>

#include <numbers>
#include <random>

namespace chirpgrid {
namespace {

template <class Real>
void expect_plain_sums(size_t length, ExponentSign sign, double tolerance) {
  std::mt19937 random(length);
  std::uniform_real_distribution<Real> noise(-1, 1);
  std::vector<std::complex<Real>> in(length);
  for (auto& value : in) value = {noise(random), noise(random)};
  std::vector<std::complex<Real>> out(length);
  fourier_transform(in, sign, out);

  const double step = static_cast<int>(sign) * 2 * std::numbers::pi / static_cast<double>(length);
  for (int trial = 0; trial < 4; ++trial) {
    const size_t bin = random() % length;
    std::complex<double> sum;
    for (size_t n = 0; n < length; ++n) {
      sum += std::complex<double>(in[n]) *
             std::polar(1.0, step * static_cast<double>(bin * n % length));
    }
    EXPECT_LT(std::abs(std::complex<double>(out[bin]) - sum), tolerance * std::sqrt(length))
        << "bin " << bin << " of " << length;
  }
}

TEST(Fft, GivesThePlainSumsAtEveryLength) {
  for (size_t length = 2; length <= 1 << 18; length *= 2) {
    for (const ExponentSign sign : {ExponentSign::kNegative, ExponentSign::kPositive}) {
      expect_plain_sums<double>(length, sign, 1e-13);
      expect_plain_sums<float>(length, sign, 2e-6);
    }
  }
}

TEST(Fft, GivesThePlainCosineSums) {
  for (const int length : {8, 64, 512}) {
    std::mt19937 random(length);
    std::vector<double> in(length);
    for (double& value : in) value = std::exponential_distribution()(random);
    const std::vector<double> out = cosine_transform(in);
    ASSERT_EQ(out.size(), length / 2);
    for (int j = 0; j < length / 2; ++j) {
      double sum = 0;
      for (int k = 0; k < length; ++k)
        sum += 2 * in[k] * std::cos(std::numbers::pi * j * (k + 0.5) / length);
      EXPECT_NEAR(out[j], sum, 1e-10) << j << " of " << length;
    }
  }
}

}  // namespace
}  // namespace chirpgrid
