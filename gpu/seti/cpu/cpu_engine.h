#pragma once

#include <memory>

#include "gpu/seti/engine.h"

namespace chirpgrid {

// Its threads take the scheduling priority of the thread that calls this.
std::unique_ptr<Engine> make_cpu_engine(unsigned threads);

}  // namespace chirpgrid
