#pragma once

#include <string>

#include "gpu/seti/cuda/batch.h"

namespace chirpgrid::cuda {

// Makes the GPU with this UUID ("GPU-...") the current one, or the first if `uuid` is empty, and
// asks for waits that sleep. Throws DeviceError, saying what the rig's owner can do about it.
BlockLimits open_card(const std::string& uuid);

}  // namespace chirpgrid::cuda
