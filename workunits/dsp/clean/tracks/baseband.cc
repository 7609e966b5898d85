#include "workunits/dsp/clean/tracks/baseband.h"

#include <numeric>

namespace chirpgrid::clean {

std::vector<Sample> still_blocks(const Band& band, const Path& path, SampleRange range,
                                 int64_t block) {
  std::vector<Sample> turned(range.count);
  path.make_phasors(range.first, turned);
  for (int64_t i = 0; i < range.count; ++i)
    turned[i] = band.samples[range.first + i] * std::conj(turned[i]);
  for_each_overlap(band.impulses, range, [&](SampleRange impulse) {
    std::fill_n(turned.begin() + (impulse.first - range.first), impulse.count, 0);
  });
  std::vector<Sample> blocks(range.count / block);
  for (int64_t i = 0; i < std::ssize(blocks); ++i) {
    blocks[i] =
        std::reduce(&turned[i * block], &turned[i * block] + block) / static_cast<float>(block);
  }
  return blocks;
}

SmoothedBaseband::SmoothedBaseband(const Baseband& baseband)
    : first(baseband.range.first), values(baseband.range.count / kFinestSpacing) {
  const std::complex<double>* sums = baseband.sums.data();
  for (Sample& value : values) {
    value = Sample(sums[kFinestSpacing] - sums[0]) / static_cast<float>(kFinestSpacing);
    sums += kFinestSpacing;
  }
}

void SmoothedBaseband::coarsen() {
  std::vector<Sample> halved(values.size() / 2);
  for (size_t i = 0; i < halved.size(); ++i) {
    const Sample outer =
        values[std::max<size_t>(2 * i, 1) - 1] + values[std::min(2 * i + 2, values.size() - 1)];
    halved[i] = 0.375F * (values[2 * i] + values[2 * i + 1]) + 0.125F * outer;
  }
  values = std::move(halved);
  spacing *= 2;
}

}  // namespace chirpgrid::clean
