// An engine in a process of its own, so that a hang or a sticky CUDA error costs only that process.

#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "gpu/seti/engine.h"

namespace chirpgrid {

struct WorkerCommand {
  std::filesystem::path program;
  std::vector<std::string> arguments;
  // A worker that takes longer to answer is killed as hung.
  std::chrono::milliseconds timeout = std::chrono::minutes(1);
  std::vector<std::string> variables{};  // As for Process.
};

// Starts the worker and waits until it is ready; throws DeviceError, with the reason, if it cannot
// be. Destroying the engine kills the worker, which frees the card.
std::unique_ptr<Engine> make_worker_engine(const WorkerCommand& command);

}  // namespace chirpgrid
