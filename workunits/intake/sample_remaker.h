// Two analyses of a recording may have the same samples in different forms. A client that has
// searched the units of one, the sources, makes the other's samples itself.

#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "chirpgrid/v1/unit.pb.h"

namespace chirpgrid {

struct RecipeSources {
  std::vector<std::string> hashes;  // In the recipe's order. Empty for one that is not at hand.
  // The samples with that hash, unless they are gone.
  std::function<std::optional<std::string>(const std::string& hash)> read;
};

struct RemadeSamples {
  struct Range {
    size_t first_byte = 0;
    size_t size_bytes = 0;
  };
  std::string data;            // The unit's samples, but for the missing parts.
  std::vector<Range> missing;  // In order, and apart.
};

// For one thread at a time. It may keep work that the next unit is likely to need.
class SampleRemaker {
 public:
  virtual ~SampleRemaker() = default;

  // The recipe may hold anything, and the caller checks the hash. Throws InputError.
  [[nodiscard]] virtual RemadeSamples remake(const v1::Unit& settings, const std::string& recipe,
                                             const RecipeSources& sources) = 0;
};

}  // namespace chirpgrid
