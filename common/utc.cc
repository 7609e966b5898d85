#include "common/utc.h"

#include <absl/time/time.h>
#include <re2/re2.h>

namespace chirpgrid {
namespace {

std::optional<UtcTime> if_plausible(absl::Time time) {
  const absl::civil_year_t year = absl::ToCivilYear(time, absl::UTCTimeZone()).year();
  if (year < 1900 || year >= 2200) return std::nullopt;
  return UtcTime(std::chrono::nanoseconds(absl::ToUnixNanos(time)));
}

}  // namespace

std::optional<UtcTime> parse_utc(std::string_view text) {
  static const RE2 zone_name(R"((?i)\s*(?:UTC|GMT|UT)\s*$)");
  std::string iso(text);
  RE2::Replace(&iso, zone_name, "Z");
  for (const char* format :
       {"%Y-%m-%d%ET%H:%M:%E*S %Ez", "%Y-%m-%d%ET%H:%M:%E*S", "%Y-%m-%d %H:%M:%E*S %Ez",
        "%Y-%m-%d %H:%M:%E*S", "%E4Y%m%d%ET%H%M%E*S %Ez"}) {
    absl::Time time;
    if (absl::ParseTime(format, iso, &time, nullptr)) return if_plausible(time);
  }
  return std::nullopt;
}

std::optional<UtcTime> utc_from_unix(double whole_s, double more_s) {
  return if_plausible(absl::UnixEpoch() + absl::Seconds(whole_s) + absl::Seconds(more_s));
}

std::string format_utc(UtcTime time) {
  const auto rounded = std::chrono::round<std::chrono::microseconds>(time.time_since_epoch());
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", absl::FromUnixMicros(rounded.count()),
                          absl::UTCTimeZone());
}

std::string utc_text(double unix_s, const char* pattern) {
  return absl::FormatTime(pattern, absl::UnixEpoch() + absl::Seconds(unix_s), absl::UTCTimeZone());
}

double julian_date(UtcTime time) {
  constexpr double kUnixEpochJulianDate = 2440587.5;
  using Days = std::chrono::duration<double, std::chrono::days::period>;
  return kUnixEpochJulianDate + Days(time.time_since_epoch()).count();
}

}  // namespace chirpgrid
