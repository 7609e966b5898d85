#include "workunits/dsp/clean/tracks/baseband.h"

#include "workunits/dsp/clean/vectors.h"

namespace chirpgrid::clean {

constexpr int64_t kStillRun = 32768;

CHIRPGRID_WIDE_VECTORS std::vector<Sample> still_blocks(const Band& band, const Path& path,
                                                        SampleRange range, int64_t block) {
  // Phasors are made for many blocks at a time, but for no more than stay in the cache.
  const int64_t run = block * (1 + kStillRun / block);
  std::vector<Sample> blocks(range.count / block);
  std::vector<Sample> phasors(std::min(run, range.count));
  for (int64_t done = 0; done < range.count; done += run) {
    const SampleRange part{range.first + done, std::min(run, range.count - done)};
    path.make_phasors(part.first, std::span(phasors).first(part.count));
    for_each_overlap(band.impulses, part, [&](SampleRange impulse) {
      std::fill_n(&phasors[impulse.first - part.first], impulse.count, 0);
    });
    Sample* mean = blocks.data() + done / block;
    for (int64_t i = 0; i + block <= part.count; i += block) {
      *mean++ =
          turned_sum(&band.samples[part.first + i], &phasors[i], block) / static_cast<float>(block);
    }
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
  is_coarsened = true;
}

}  // namespace chirpgrid::clean
