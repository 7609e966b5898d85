#include "workunits/dsp/filters/block_filter.h"

#include <cmath>

#include "workunits/dsp/filters/transforms.h"

namespace chirpgrid::split {

// Sample 8 m + l lies in lane l of group m. Transforms over m, twiddles and transforms over l give
// the block's.
BlockFilter::BlockFilter() : fft_(kGroups), twiddles_(kGroups) {
  for (ptrdiff_t bin = 0; bin < kGroups; ++bin) {
    for (int lane = 0; lane < kGroupLanes; ++lane) {
      const std::complex<float> twiddle = root_of_unity(bin * lane, kLength);
      twiddles_[fft_.places()[bin]].real[lane] = twiddle.real();
      twiddles_[fft_.places()[bin]].imag[lane] = twiddle.imag();
    }
  }
}

BlockFilter::Response BlockFilter::arrange(std::span<const float> gains,
                                           std::span<const float> fills) const {
  constexpr float kLeastFill = 1e-3F;  // Less is the rounding of a gain that leaves nothing out.
  const float fill_scale = 1 / std::sqrt(float{kLength});
  Response response{std::vector<ComplexX8>(kGroups)};
  for (int low = 0; low < kGroups; ++low) {
    const int place = fft_.places()[low];
    const int lane = place % kGroupLanes;
    for (int high = 0; high < kGroupLanes; ++high) {
      const int point = (high * kGroups + low) ^ (kLength / 2);
      response.bins[place - lane + high].real[lane] = gains[point] / kLength;
      response.bins[place - lane + high].imag[lane] = fills[point] * fill_scale;
      response.fills_eighth[high] |= fills[point] > kLeastFill;
    }
  }
  return response;
}

void BlockFilter::run(const Job& job) const { filter_blocks(fft_, twiddles_.data(), job); }

}  // namespace chirpgrid::split
