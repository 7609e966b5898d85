// The commands that mend each fault, for the system's own distribution, or for all three families
// if it is none of them.

#pragma once

#include <string>
#include <vector>

#include "gpu/probe/system_facts.h"

namespace chirpgrid {

using Remedy = std::vector<std::string>;

Remedy install_driver(const SystemFacts& facts);
Remedy ban_nouveau(const SystemFacts& facts);
Remedy install_kernel_headers(const SystemFacts& facts);
Remedy install_kernels_compiler(const SystemFacts& facts);
Remedy rebuild_module(const SystemFacts& facts);
Remedy make_device_files(const SystemFacts& facts);
Remedy remove_linux_driver(const SystemFacts& facts);
Remedy enrol_signing_key(const SystemFacts& facts);
Remedy pass_gpus_to_container();
Remedy install_cufft(const SystemFacts& facts, int cuda_major);
Remedy build_cuda_worker();
Remedy use_cuda_12_build();

}  // namespace chirpgrid
