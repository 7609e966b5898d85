#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "chirpgrid/v1/unit.pb.h"
#include "workunits/seti/formats/sah_element.h"

namespace chirpgrid {

// The samples in a unit's <data> element. Throws InputError.
v1::Samples read_sah_samples(const SahElement& data, uint32_t count, uint32_t bits_per_sample);

// Turns each CR LF into LF.
std::string without_crlf(std::string_view text);

}  // namespace chirpgrid
