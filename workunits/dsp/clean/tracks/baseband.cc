#include "workunits/dsp/clean/tracks/baseband.h"

#include "workunits/dsp/clean/vectors.h"

namespace chirpgrid::clean {

constexpr int64_t kStillRun = 16384;

CHIRPGRID_WIDE_VECTORS std::vector<Sample> still_blocks(const Band& band, const Path& path,
                                                        SampleRange range, int64_t block) {
  // Phasors are made for many blocks at a time, but for no more than stay in the cache.
  const int64_t run = block * (1 + kStillRun / block);
  std::vector<Sample> blocks(range.count / block);
  std::vector<Sample> phasors(std::min(run, range.count));
  for (int64_t i = 0; i < std::ssize(blocks); ++i) {
    const int64_t first = range.first + i * block;
    const int64_t place = i * block % run;
    if (place == 0)
      path.make_phasors(first, std::span(phasors).first(std::min(run, range.end() - first)));
    for_each_overlap(band.impulses, {first, block}, [&](SampleRange impulse) {
      std::fill_n(&phasors[place + impulse.first - first], impulse.count, 0);
    });
    blocks[i] =
        turned_sum(&band.samples[first], &phasors[place], block) / static_cast<float>(block);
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
