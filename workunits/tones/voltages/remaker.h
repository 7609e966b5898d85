// Makes a unit of voltages again from the narrowband units that a client has at hand.

#pragma once

#include <memory>

#include "workunits/intake/sample_remaker.h"

namespace chirpgrid::tones {

std::unique_ptr<SampleRemaker> make_voltage_remaker();

}  // namespace chirpgrid::tones
