// Unnormalised transforms, of lengths that are powers of two. Any thread may call them. `in` and
// `out` must not overlap, and are aligned to 16 bytes.

#pragma once

#include <complex>
#include <span>
#include <vector>

namespace chirpgrid {

enum class ExponentSign { kNegative = -1, kPositive = 1 };

void fourier_transform(std::span<const std::complex<double>> in, ExponentSign sign,
                       std::span<std::complex<double>> out);
void fourier_transform(std::span<const std::complex<float>> in, ExponentSign sign,
                       std::span<std::complex<float>> out);

// out[j] = 2 * sum of in[k] * cos(pi * j * (k + 1/2) / N), for j < N / 2.
std::vector<double> cosine_transform(std::span<const double> in);

}  // namespace chirpgrid
