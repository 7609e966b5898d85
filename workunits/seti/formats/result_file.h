// A unit's result, as text. docs/formats.md describes both formats.

#pragma once

#include <string>
#include <string_view>

#include "chirpgrid/v1/unit.pb.h"
#include "workunits/detection_types.h"

namespace chirpgrid {

// Neither needs the unit's samples.
std::string format_result_sah(const v1::Unit& unit, const v1::Result& result);
std::string format_result_json(const v1::Unit& unit, const v1::Result& result);

// The detections and the best signals, for a person to read.
std::string format_result_table(const v1::Result& result);

}  // namespace chirpgrid
