// Where on the Earth a recording was made.

#pragma once

#include <string>

namespace chirpgrid {

// The coordinates are geodetic, on the WGS 84 ellipsoid.
struct Observatory {
  std::string name;  // Empty if only its coordinates are known.
  double latitude_degrees = 0;
  double longitude_degrees = 0;  // East is positive.
  double height_m = 0;
};

}  // namespace chirpgrid
