#pragma once

#include <algorithm>
#include <vector>

#include "workunits/recordings/spectra.h"

namespace chirpgrid {

// Reads all of a filterbank, a few MiB at a time, in tiles that suit any file's chunks. They depend
// on its shape alone.
void for_each_tile(const SpectraSource& source, const SpectraShape& shape, const auto& visit) {
  const int64_t width = std::min<int64_t>(shape.channels, 1 << 16);
  const int64_t height = (1 << 20) / width;
  std::vector<float> powers;
  for (int64_t s = 0; s < shape.spectra; s += height) {
    for (int64_t c = 0; c < shape.channels; c += width) {
      const SampleRange spectra{s, std::min(height, shape.spectra - s)};
      const SampleRange channels{c, std::min(width, shape.channels - c)};
      powers.resize(static_cast<size_t>(spectra.count * channels.count));
      source.read(spectra, channels, powers);
      visit(std::span<const float>(powers));
    }
  }
}

}  // namespace chirpgrid
