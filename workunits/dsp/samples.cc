#include "workunits/dsp/samples.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "workunits/dsp/wide_vectors.h"

namespace chirpgrid {
namespace {

CHIRPGRID_WIDE_VECTORS void scale_levels(const int8_t* __restrict levels, size_t count, double gain,
                                         double* __restrict out) {
  for (size_t i = 0; i < count; ++i) out[i] = levels[i] * gain;
}

CHIRPGRID_WIDE_VECTORS void scale_levels(const int8_t* __restrict levels, size_t count, double gain,
                                         float* __restrict out) {
  for (size_t i = 0; i < count; ++i)
    out[i] = static_cast<float>(levels[i]) * static_cast<float>(gain);
}

}  // namespace

template <class Real>
void SampleView::read(size_t first, std::span<std::complex<Real>> out) const {
  auto* parts = reinterpret_cast<Real*>(out.data());
  if (values == nullptr) return scale_levels(levels + 2 * first, 2 * out.size(), gain, parts);
  const auto* from = reinterpret_cast<const double*>(values + first);
  for (size_t i = 0; i < 2 * out.size(); ++i) parts[i] = static_cast<Real>(from[i]);
}

template void SampleView::read(size_t, std::span<std::complex<float>>) const;
template void SampleView::read(size_t, std::span<std::complex<double>>) const;

std::vector<std::complex<double>>& ExactSamples::values() {
  if (!levels_.empty()) {
    values_.resize(size());
    view().read(0, std::span(values_));
    levels_ = {};
  }
  return values_;
}

double energy_of(SampleView samples, size_t first, size_t count) {
  std::array<std::complex<double>, 256> buffer;
  double energy = 0;
  for (size_t done = 0; done < count; done += buffer.size()) {
    const auto piece = std::span(buffer).first(std::min(buffer.size(), count - done));
    samples.read(first + done, piece);
    energy += std::transform_reduce(piece.begin(), piece.end(), 0.0, std::plus(),
                                    [](std::complex<double> z) { return std::norm(z); });
  }
  return energy;
}

}  // namespace chirpgrid
