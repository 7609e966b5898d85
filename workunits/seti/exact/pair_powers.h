#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "workunits/seti/exact/detection.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {

// One pair's powers in float64, computed as they are asked for. A spectrum costs one transform, and
// a bin's series about a millisecond with none; a caller who asks for many gets them from the whole
// pair's spectra instead. Coordinates must be in range. For one thread.
class PairPowers {
 public:
  PairPowers(const PreparedUnit& unit, uint32_t pair);

  [[nodiscard]] const Plan& plan() const { return unit_->plan; }
  [[nodiscard]] const LengthPlan& length() const { return plan().length_of(pair_); }
  [[nodiscard]] uint32_t pair() const { return pair_; }

  std::vector<double> spectrum(uint32_t index);
  double power(uint32_t spectrum, uint32_t bin) { return stretch_of_series(bin, spectrum, 1)[0]; }
  [[nodiscard]] double spectrum_mean(uint32_t index) const;
  std::vector<double> series(uint32_t bin);
  std::vector<double> chunk(uint32_t bin, uint32_t index);

  // Keeps all spectra, for a caller who will want most of them. `trace` does so too.
  void compute_all();
  uint8_t trace();

 private:
  [[nodiscard]] std::vector<double> compute_spectra(uint32_t first, uint32_t count) const;
  std::vector<double> stretch_of_series(uint32_t bin, uint32_t first, uint32_t count);

  const PreparedUnit* unit_;
  uint32_t pair_;
  uint64_t samples_summed_ = 0;
  std::vector<double> all_spectra_;
};

// A stretch of one bin's series, as the triplet and pulse searches see it.
struct Chunk {
  Chunk(PairPowers& pair_powers, uint32_t bin, uint32_t index)
      : Chunk(pair_powers.plan(), {pair_powers.pair(), bin, index}, pair_powers.chunk(bin, index)) {
  }
  Chunk(const Plan& its_plan, Place its_place, std::vector<double> its_powers)
      : plan(its_plan),
        place(its_place),
        first_spectrum(plan.length_of(place.pair).chunks.start(place.position)),
        powers(std::move(its_powers)),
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
