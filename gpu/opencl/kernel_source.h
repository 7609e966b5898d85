// The kernels' sources, which the build puts inside the worker.

#pragma once

#include <string>
#include <string_view>

namespace chirpgrid::opencl {

// The file at this path from the repository's root. In a .cl file, each `#include "PATH"` is
// replaced by that file, the first time that it comes.
std::string kernel_source(std::string_view path);

}  // namespace chirpgrid::opencl
