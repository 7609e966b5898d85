#include "workunits/recordings/observatories.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "workunits/recordings/quantities.h"

namespace chirpgrid {
namespace {

struct KnownSite {
  std::string_view name;
  double latitude_degrees = 0;
  double longitude_degrees = 0;
  double height_m = 0;
  int sigproc_id = 0;
  std::string_view vlbi_code;
  std::string_view aliases;  // As site_key gives them, with spaces between.
};

// The places are the ITRF positions in observatories.json of PINT 1.1.8 (NANOGrav), turned into
// WGS 84. SIGPROC's id 11 and the name LOFAR are left out on purpose: stations all over Europe
// write them.
constexpr auto kKnownSites = std::to_array<KnownSite>({
    {"Arecibo", 18.34418, -66.75270, 451, 1, "ar", "ao arecibo305m"},
    {"ATA", 40.81778, -121.47333, 1280, 9, "", "allentelescopearray hatcreek hcro"},
    {"ATCA", -30.31287, 149.57910, 240, 0, "at", "narrabri"},
    {"CHIME", 49.32071, -119.62368, 555, 20, "", ""},
    {"Effelsberg", 50.52484, 6.88362, 417, 8, "ef", "eff"},
    {"FAST", 25.65295, 106.85667, 1109, 21, "", ""},
    {"GBT", 38.43313, -79.83984, 824, 6, "gb", "greenbank greenbanktelescope nraogbt"},
    {"GMRT", 19.09067, 74.04992, 581, 7, "", "ugmrt"},
    {"Hartebeesthoek", -25.88975, 27.68539, 1416, 0, "hh", "hartrao"},
    {"Hobart", -42.80500, 147.43917, 50, 0, "ho", "mountpleasant mtpleasant"},
    {"Jodrell Bank", 53.23654, -2.30857, 179, 5, "jb", "jodrell jbo lovell"},
    {"KAT-7", -30.72139, 21.41055, 1038, 65, "", ""},
    {"LOFAR core", 52.91512, 6.86983, 49, 0, "", ""},
    {"MeerKAT", -30.71106, 21.44389, 1087, 64, "", ""},
    {"MWA", -26.70332, 116.67082, 378, 0, "", ""},
    {"Nancay", 47.37360, 2.19748, 191, 3, "", "nançay ncy nrt"},
    {"Ooty", 11.38340, 76.66616, 2240, 2, "", "ort"},
    {"Parkes", -32.99841, 148.26351, 415, 4, "pa", "pks murriyang"},
    {"SRT", 39.49307, 9.24515, 672, 10, "sr", "sardinia"},
    {"VLA", 34.07875, -107.61839, 2117, 12, "", "evla jvla"},
    {"WSRT", 52.91529, 6.63333, 71, 0, "wb", "westerbork"},
});

std::string site_key(std::string_view name) {
  std::string key = absl::AsciiStrToLower(std::string(name));
  std::erase_if(key, [](unsigned char letter) {
    return absl::ascii_isspace(letter) || absl::ascii_ispunct(letter);
  });
  return key;
}

template <class Fits>
std::optional<Observatory> known_site(Fits fits) {
  const auto site = std::ranges::find_if(kKnownSites, fits);
  if (site == kKnownSites.end()) return std::nullopt;
  return Observatory{std::string(site->name), site->latitude_degrees, site->longitude_degrees,
                     site->height_m};
}

}  // namespace

std::optional<Observatory> observatory_named(std::string_view name) {
  const std::string key = site_key(name);
  if (key.empty()) return std::nullopt;
  return known_site([&](const KnownSite& site) {
    return fmt::format(" {} {} ", site_key(site.name), site.aliases).find(' ' + key + ' ') !=
           std::string::npos;
  });
}

std::string observatory_names() {
  std::array<std::string_view, kKnownSites.size()> names;
  std::ranges::transform(kKnownSites, names.begin(), &KnownSite::name);
  return fmt::format("{}", fmt::join(names, ", "));
}

std::optional<Observatory> observatory_of_sigproc_id(std::optional<double> id) {
  return known_site([&](const KnownSite& site) { return id > 0 && id == site.sigproc_id; });
}

int sigproc_id_of(const std::optional<Observatory>& observatory) {
  for (const KnownSite& site : kKnownSites) {
    if (observatory && observatory->name == site.name) return site.sigproc_id;
  }
  return 0;
}

std::optional<Observatory> observatory_of_vdif_station(int station) {
  const std::string code = absl::AsciiStrToLower(
      std::string{static_cast<char>(station >> 8), static_cast<char>(station)});
  return known_site([&](const KnownSite& site) { return site.vlbi_code == code; });
}

std::optional<Observatory> observatory_at(double latitude_degrees, double longitude_degrees,
                                          double height_m) {
  // From the shore of the Dead Sea up to balloons.
  const bool is_on_earth = std::abs(latitude_degrees) <= 90 && longitude_degrees >= -180 &&
                           longitude_degrees <= 360 && height_m >= -1000 && height_m <= 50'000;
  if (!is_on_earth) return std::nullopt;
  return Observatory{"", latitude_degrees, std::remainder(longitude_degrees, 360), height_m};
}

std::optional<Observatory> parse_observatory(std::string_view text) {
  const std::vector<std::string> parts = absl::StrSplit(std::string(text), ',');
  if (parts.size() == 1) return observatory_named(text);
  const std::optional<double> latitude_degrees = parse_sexagesimal(parts[0]);
  const std::optional<double> longitude_degrees = parse_sexagesimal(parts[1]);
  double height_m = 0;
  if (!latitude_degrees || !longitude_degrees || parts.size() > 3 ||
      (parts.size() == 3 && !absl::SimpleAtod(parts[2], &height_m))) {
    return std::nullopt;
  }
  return observatory_at(*latitude_degrees, *longitude_degrees, height_m);
}

std::string observatory_text(const Observatory& observatory) {
  if (!observatory.name.empty()) return observatory.name;
  return fmt::format("{:.5f},{:.5f},{:.0f}", observatory.latitude_degrees,
                     observatory.longitude_degrees, observatory.height_m);
}

}  // namespace chirpgrid
