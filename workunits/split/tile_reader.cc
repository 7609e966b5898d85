#include "workunits/split/tile_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "workunits/input_error.h"

namespace chirpgrid {

void TileReader::read(SampleRange range, int64_t next_first, std::vector<float>& real,
                      std::vector<float>& imag) {
  real.resize(range.count);
  imag.resize(range.count);
  std::ranges::copy(kept_real_, real.begin());
  std::ranges::copy(kept_imag_, imag.begin());
  int64_t done = std::ssize(kept_real_);
  const int64_t recorded = std::min(range.count, stream_samples_ - range.first);
  while (done < recorded) {
    if (unused_.empty()) unused_ = reader_.next().samples;
    if (unused_.empty()) {
      throw InputError(fmt::format("the recording ends after {} of its {} samples",
                                   range.first + done, stream_samples_));
    }
    const int64_t count = std::min(recorded - done, std::ssize(unused_));
    const auto* parts = reinterpret_cast<const float*>(unused_.data());
    for (int64_t i = 0; i < count; ++i) {
      real[done + i] = parts[2 * i];
      imag[done + i] = parts[2 * i + 1];
    }
    unused_ = unused_.subspan(count);
    done += count;
  }
  std::fill(real.begin() + done, real.end(), 0);
  std::fill(imag.begin() + done, imag.end(), 0);
  kept_real_.assign(real.begin() + (next_first - range.first), real.end());
  kept_imag_.assign(imag.begin() + (next_first - range.first), imag.end());
}

}  // namespace chirpgrid
