#include "gpu/seti/sent_levels.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace chirpgrid {

void widen_levels(std::span<const std::byte> sent, std::vector<float>& parts) {
  double gain = 0;
  std::memcpy(&gain, sent.data(), sizeof gain);
  const std::span<const std::byte> levels = sent.subspan(sizeof gain);
  parts.resize(levels.size());
  std::ranges::transform(levels, parts.begin(), [gain](std::byte level) {
    return static_cast<float>(static_cast<int8_t>(level) * gain);
  });
}

}  // namespace chirpgrid
