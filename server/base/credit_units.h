// The units in which credit is stored and shown.

#pragma once

#include <chrono>

#include "server/base/records.h"

namespace chirpgrid::server {

inline constexpr double kMicrocreditsPerCredit = 1e6;
inline constexpr Seconds kRecentCreditHalfLife = std::chrono::days(7);

constexpr double in_credits(Microcredits amount) {
  return static_cast<double>(amount) / kMicrocreditsPerCredit;
}

}  // namespace chirpgrid::server
