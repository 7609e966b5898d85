#pragma once

#include "chirpgrid/v1/unit.pb.h"

namespace chirpgrid {

// Whether start_julian_date is a real date. If it is unknown it is 0, or in some stored units the
// days from their recording's start.
bool has_start_date(const v1::Unit& unit);

// Where the telescope pointed time_s after sample 0: on a line through the two nearest of the
// unit's pointings. With no pointings, only the date is set.
v1::Pointing pointing_at(const v1::Unit& unit, double time_s);

}  // namespace chirpgrid
