#pragma once

#include "gpu/probe/device_choice.h"
#include "gpu/seti/engine.h"

namespace chirpgrid {

// Searches a made-up unit that holds a signal of each type. Throws DeviceError unless the engine
// finds them all and its result passes an audit.
void check_known_answer(const Device& device, Engine& engine);

}  // namespace chirpgrid
