#pragma once

#include "gpu/probe/device_choice.h"

namespace chirpgrid {

// Searches a made-up unit of each analysis that the device has. Throws DeviceError unless it finds
// every signal in them and its results pass an audit.
void check_known_answer(const Device& device, Searcher& searcher);

}  // namespace chirpgrid
