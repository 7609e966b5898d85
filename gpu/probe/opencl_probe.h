// Finds the OpenCL devices. Each driver is asked in a child process of its own, and a worker loads
// only its device's driver. So one that hangs or crashes costs no other its devices.

#pragma once

#include <stop_token>

#include "gpu/probe/hardware.h"

namespace chirpgrid {

OpenClInfo probe_opencl(const ProbePrograms& programs, const std::stop_token& stop);

// Whether the system's files show a card that CUDA cannot run, not counting integrated GPUs. It is
// quick, and true if in doubt.
bool may_have_other_cards(const std::filesystem::path& root);

}  // namespace chirpgrid
