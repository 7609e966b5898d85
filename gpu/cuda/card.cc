#include "gpu/cuda/card.h"

#include <fmt/core.h>

#include <cstdlib>

#include "gpu/cuda/runtime.h"

namespace chirpgrid::cuda {
namespace {

std::string uuid_text(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<uint8_t>(uuid.bytes[i]));
  }
  return text;
}

int count_cards() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0) throw DeviceError("no NVIDIA driver is installed");
    throw DeviceError(fmt::format("the NVIDIA driver serves CUDA {}, but this build needs CUDA {}",
                                  driver / 1000, CUDART_VERSION / 1000));
  }
  check(status, "find a GPU");
  return count;
}

}  // namespace

void limit_work_queues(size_t streams) {
  constexpr size_t kUsualQueues = 8;
  if (streams >= kUsualQueues) return;
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", std::to_string(streams).c_str(), /*replace=*/0);
}

BlockLimits open_card(const std::string& uuid) {
  const int count = count_cards();
  for (int card = 0; card < count; ++card) {
    cudaDeviceProp properties{};
    // A sick card must not stop the worker of a sound one.
    if (cudaGetDeviceProperties(&properties, card) != cudaSuccess) {
      cudaGetLastError();
      continue;
    }
    // A slice's worker is shown that slice alone, whose properties may bear its card's UUID.
    const bool is_the_slice = uuid.starts_with("MIG-") && count == 1;
    if (!uuid.empty() && !is_the_slice && uuid != uuid_text(properties.uuid)) continue;
    check(cudaInitDevice(card, cudaDeviceScheduleBlockingSync, cudaInitDeviceFlagsAreValid),
          "start on the GPU");
    check(cudaSetDevice(card), "start on the GPU");
    return {properties.sharedMemPerBlockOptin,
            static_cast<uint32_t>(properties.multiProcessorCount)};
  }
  throw DeviceError("CUDA sees no GPU with the UUID " + uuid);
}

WorkerDevice describe_card(int oldest_architecture) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, card_of_this_thread()), "describe the GPU");
  if (10 * properties.major + properties.minor < oldest_architecture) return {};
  return {properties.name, uuid_text(properties.uuid)};
}

int card_of_this_thread() {
  int card = 0;
  check(cudaGetDevice(&card), "start on the GPU");
  return card;
}

void use_card_on_this_thread(int card) { check(cudaSetDevice(card), "start on the GPU"); }

}  // namespace chirpgrid::cuda
