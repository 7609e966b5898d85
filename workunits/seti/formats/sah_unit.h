#pragma once

#include <string_view>

#include "chirpgrid/v1/unit.pb.h"

namespace chirpgrid {

// Reads a SETI@home v8 work unit, but does not judge its settings. Throws InputError.
v1::Unit parse_sah_unit(std::string_view content);

}  // namespace chirpgrid
