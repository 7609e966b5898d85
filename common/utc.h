#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace chirpgrid {

using UtcTime = std::chrono::sys_time<std::chrono::nanoseconds>;

// ISO 8601, such as 2025-11-15T17:34:32.232Z or "2025-11-15 17:34:32 UTC"; UTC if no zone is given.
// Years 1900 to 2199 only.
std::optional<UtcTime> parse_utc(std::string_view text);
// The two parts are added without rounding. Nothing outside those years.
std::optional<UtcTime> utc_from_unix(double whole_s, double more_s = 0);

// To the microsecond, without trailing zeros.
std::string format_utc(UtcTime time);
// To the second, by a pattern as for strftime.
std::string utc_text(double unix_s, const char* pattern = "%FT%TZ");
double julian_date(UtcTime time);

}  // namespace chirpgrid
