// What is left of a tone in a file that stores each power in few bits.

#pragma once

#include <cmath>
#include <string_view>

namespace chirpgrid::tones::filterbank {

struct Rounding {
  int bits = 0;  // It is 0 for more than 8, which lose nothing.
  // The squared correlation of the stored values with the true ones. A weak tone fares as if the
  // noise had this share of its degrees of freedom.
  double efficiency = 1;
  double highest_sigmas = 0;  // Of the highest value that can be stored, if that clips tones.
};

// The numbers are for normal noise, with the steps that writers of 1 and 2 bits use. Those of more
// bits choose steps freely, and lose under 0.2 dB.
inline Rounding rounding_of(std::string_view sample_type, int summed_polarisations) {
  const double root = std::sqrt(summed_polarisations);
  if (sample_type == "ru1") return {1, 0.637, root};
  if (sample_type == "ru2") return {2, 0.88, 1.6 * root};
  if (sample_type == "ru4") return {4};
  if (sample_type == "ru8" || sample_type == "ri8") return {8};
  return {};
}

}  // namespace chirpgrid::tones::filterbank
