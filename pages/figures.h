// Numbers as people read them.

#pragma once

#include <string>

namespace chirpgrid::pages {

// "1,234,567.9", with a true minus sign.
std::string grouped(double value, int decimals = 0);

// Three digits or so where it is small, and whole where it is large: "0.0421", "12.3", "1,234".
std::string amount_text(double value);

std::string count_text(double count, const std::string& noun);  // "1 unit", "2,000 units"
std::string percent_text(double fraction);
std::string frequency_text(double hertz);  // "1,420.41 MHz"
std::string date_text(double unix_s);      // "25 Dec 2026"

}  // namespace chirpgrid::pages
