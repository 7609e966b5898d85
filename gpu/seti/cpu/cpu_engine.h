// The search on the CPU. Threads take pairs in turn, and screen them in float32 with the kernels of
// this folder, which Highway compiles for each instruction set. Like a GPU, it only nominates.

#pragma once

#include <memory>

#include "gpu/seti/engine.h"

namespace chirpgrid {

// Its threads take the scheduling priority of the thread that calls this.
std::unique_ptr<Engine> make_cpu_engine(unsigned threads);

}  // namespace chirpgrid
