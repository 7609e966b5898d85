#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <string>

namespace chirpgrid {

// "0.6 s", "45 s", "12 min", "3.5 h" or "12 days".
inline std::string duration_text(std::chrono::duration<double> duration) {
  const double seconds = std::max(duration.count(), 0.0);
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  if (seconds < 100 * 60) return fmt::format("{:.0f} min", seconds / 60);
  if (seconds < 100 * 3600) return fmt::format("{:.1f} h", seconds / 3600);
  return fmt::format("{:.0f} days", seconds / (24 * 3600));
}

// Reads "2h", "90 min", "1h30m" or "1.5 days". Throws std::invalid_argument.
std::chrono::duration<double> parse_duration(const std::string& text);

}  // namespace chirpgrid
