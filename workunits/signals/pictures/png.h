#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace chirpgrid {

// A PNG in the colours of all waterfalls, from the darkest at level 0 to the brightest at 255. The
// levels go line by line from the top. Pixels of the level `blank` hold nothing, and are grey.
std::string encode_waterfall(std::span<const uint8_t> levels, int width,
                             std::optional<uint8_t> blank = {});

}  // namespace chirpgrid
