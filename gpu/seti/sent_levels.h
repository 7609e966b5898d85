#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace chirpgrid {

// `sent` is a gain in float64, and then signed bytes. `parts` becomes their products.
void widen_levels(std::span<const std::byte> sent, std::vector<float>& parts);

}  // namespace chirpgrid
