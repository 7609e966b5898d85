// The observatories that files and users name.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "workunits/recordings/observatory.h"

namespace chirpgrid {

// Case, spaces and punctuation do not count, so "Green Bank" is "greenbank".
std::optional<Observatory> observatory_named(std::string_view name);
// "GBT, Parkes, ..."
std::string observatory_names();

// By the telescope_id of a SIGPROC or HDF5 filterbank.
std::optional<Observatory> observatory_of_sigproc_id(std::optional<double> id);
// It is 0, SIGPROC's "fake", for one that has none.
int sigproc_id_of(const std::optional<Observatory>& observatory);

// By the two letters of a VLBI station, as a VDIF header has them in 16 bits.
std::optional<Observatory> observatory_of_vdif_station(int station);

// Nothing if that is no place on the Earth. A longitude may be from -180 to 360 degrees.
std::optional<Observatory> observatory_at(double latitude_degrees, double longitude_degrees,
                                          double height_m);

// A name, or LATITUDE,LONGITUDE[,HEIGHT]. The angles may be as in "-79:50:23.4".
std::optional<Observatory> parse_observatory(std::string_view text);
// Its name, or else its coordinates. parse_observatory reads either.
std::string observatory_text(const Observatory& observatory);

}  // namespace chirpgrid
