// NVIDIA's libraries. Any call may hang, so only gpuclient-probe uses them.

#pragma once

#include <dlfcn.h>

#include <string>
#include <vector>

#include "gpu/probe/hardware.h"

namespace chirpgrid {

// One of the driver's libraries, whose functions return 0 for success. It stays loaded, because the
// driver starts threads in it.
class SharedLibrary {
 public:
  static constexpr int kMissing = -1;

  explicit SharedLibrary(const char* name) : handle_(dlopen(name, RTLD_NOW)) {}

  [[nodiscard]] bool loaded() const { return handle_ != nullptr; }

  // The arguments must have the very types of the function's parameters.
  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const {
    void* address = loaded() ? dlsym(handle_, function) : nullptr;
    if (address == nullptr) return kMissing;
    return reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
  }

 private:
  void* handle_;
};

// NVIDIA's management library.
class Nvml {
 public:
  Nvml();

  [[nodiscard]] int status() const { return status_; }
  [[nodiscard]] std::string driver_version() const;
  // A card that is split with MIG is listed as its slices.
  [[nodiscard]] std::vector<GpuInfo> gpus() const;
  [[nodiscard]] SensorsByUuid sensors() const;

 private:
  using Handle = void*;
  struct Gpu {
    Handle handle;
    Handle card;  // The same, unless this is a slice.
  };

  [[nodiscard]] std::vector<Handle> mig_slices_of(Handle card) const;
  [[nodiscard]] std::string text(const char* function, Handle gpu) const;
  [[nodiscard]] GpuSensors read_sensors(Handle gpu, Handle card) const;
  [[nodiscard]] std::vector<GpuProcess> read_processes(Handle gpu) const;
  void add_process_loads(Handle gpu, std::vector<GpuProcess>& processes) const;

  SharedLibrary library_{"libnvidia-ml.so.1"};
  int status_;
  std::vector<Gpu> gpus_;
};

}  // namespace chirpgrid
