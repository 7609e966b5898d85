// NVIDIA's libraries. Any call may hang, so only gpuclient-probe uses them.

#pragma once

#include <string>
#include <vector>

#include "gpu/probe/hardware.h"
#include "gpu/shared_library.h"

namespace chirpgrid {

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
