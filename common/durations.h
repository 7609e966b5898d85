#pragma once

#include <chrono>
#include <string>

namespace chirpgrid {

// "0.6 s", "45 s", "12 min", "3.5 h", "12 days" or "2.5 years".
std::string duration_text(double seconds);
inline std::string duration_text(std::chrono::duration<double> duration) {
  return duration_text(duration.count());
}

// Reads "2h", "90 min", "1h30m" or "1.5 days". Throws std::invalid_argument.
std::chrono::duration<double> parse_duration(const std::string& text);

inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Work>
double seconds_for(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return seconds_since(start);
}

}  // namespace chirpgrid
