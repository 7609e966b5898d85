#pragma once

#include <cmath>
#include <cstdint>

namespace chirpgrid::cpu {

// A number of turns in fixed point, where whole turns drop out of a product by overflow.
class Turns {
 public:
  explicit Turns(double turns) : negative_(turns < 0) {
    const double scaled = std::fmod(std::fabs(turns), 1.0) * 0x1p64;
    units_ = static_cast<uint64_t>(scaled);
    remainder_ = scaled - std::floor(scaled);
  }

  // Rounded to 2^-32 turns.
  [[nodiscard]] uint32_t times(int64_t factor) const {
    const auto carry = static_cast<int64_t>(remainder_ * static_cast<double>(factor));
    const auto phase = static_cast<uint32_t>((units_ * factor + carry + (1U << 31)) >> 32);
    return negative_ ? -phase : phase;
  }

 private:
  bool negative_;
  uint64_t units_ = 0;  // Of 2^-64 turns.
  double remainder_ = 0;
};

}  // namespace chirpgrid::cpu
