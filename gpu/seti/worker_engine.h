#pragma once

#include <memory>

#include "gpu/seti/engine.h"
#include "gpu/worker/worker.h"

namespace chirpgrid {

// An engine that screens in a worker process, whatever its back end.
std::unique_ptr<Engine> make_worker_engine(std::shared_ptr<Worker> worker);

}  // namespace chirpgrid
