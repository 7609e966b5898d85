// Units and results in files. docs/formats.md describes each format.

#pragma once

#include <string>
#include <string_view>

#include "chirpgrid/v1/unit.pb.h"
#include "workunits/detection_types.h"

namespace chirpgrid {

// Reads a SETI@home v8 work unit, but does not judge its settings. Throws InputError.
v1::Unit parse_sah_unit(std::string_view content);

// Neither needs the unit's samples.
std::string format_result_sah(const v1::Unit& unit, const v1::Result& result);
std::string format_result_json(const v1::Unit& unit, const v1::Result& result);

// The detections and the best signals, for a person to read.
std::string format_result_table(const v1::Result& result);

}  // namespace chirpgrid
