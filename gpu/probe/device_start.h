// Finds the devices while the caller does other work. CUDA takes about as long to start in the
// probe as in a worker, so the first GPU's worker starts beside the probe, in the hope that it
// fits.

#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "gpu/probe/device_choice.h"

namespace chirpgrid {

class WorkerProcess;

class DeviceStart {
 public:
  // The first two are as for choose_devices. Each worker gets that many lanes.
  DeviceStart(std::string wanted, unsigned threads, int lanes, ProbePrograms programs = {});

  // Any thread may call these two, which throw DeviceError. This one waits for the probe.
  [[nodiscard]] const DeviceChoice& choice() const { return choice_.get(); }
  std::unique_ptr<Searcher> open(const Device& device);

 private:
  DeviceChoice choose(const std::string& wanted, unsigned threads, const std::stop_token& stop);

  int lanes_;
  ProbePrograms programs_;
  std::mutex mutex_;  // It guards the next two.
  std::shared_ptr<WorkerProcess> early_worker_;
  std::string early_gpu_;  // Its card's UUID, once the probe has told it.
  std::shared_future<DeviceChoice> choice_;
  std::jthread prober_;  // Last, so that it ends before the rest goes.
};

// The same for a job that needs one device. The driver starts CUDA in one process at a time, so a
// probe would hold the worker up. It runs only if the first GPU's worker does not work.
class FirstDeviceStart {
 public:
  // `programs` names the worker that is tried first.
  FirstDeviceStart(std::string wanted, unsigned threads, const ProbePrograms& programs = {});

  // As open_first_device. Call it once.
  OpenDevice open();

 private:
  std::string wanted_;
  unsigned threads_;
  std::shared_ptr<WorkerProcess> early_worker_;
};

}  // namespace chirpgrid
