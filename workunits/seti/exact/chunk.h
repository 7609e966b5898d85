#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "workunits/seti/exact/detection.h"
#include "workunits/seti/exact/pair_powers.h"

namespace chirpgrid {

// A stretch of one bin's series, as the triplet and pulse searches see it.
struct Chunk {
  Chunk(PairPowers& pair_powers, uint32_t bin, uint32_t index)
      : plan(pair_powers.plan()),
        place{pair_powers.pair(), bin, index},
        first_spectrum(pair_powers.length().chunks.start(index)),
        powers(pair_powers.chunk(bin, index)),
        mean(std::reduce(powers.begin(), powers.end()) / static_cast<double>(powers.size())),
        largest(std::ranges::max(powers)) {}

  // Nothing is searched for in a silent chunk.
  [[nodiscard]] bool silent() const { return mean <= plan.silent_power(place.pair); }
  [[nodiscard]] uint32_t length() const { return static_cast<uint32_t>(powers.size()); }
  [[nodiscard]] double spectrum_s() const {
    return plan.length_of(place.pair).fft_length / plan.band.sample_rate_hz;
  }

  const Plan& plan;
  Place place;
  uint32_t first_spectrum;
  std::vector<double> powers;
  double mean;
  double largest;
};

}  // namespace chirpgrid
