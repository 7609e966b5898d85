// How tests start the OpenCL worker. It takes the first GPU, or else the first device, such as
// PoCL.

#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "common/files.h"
#include "gpu/opencl/device_list.h"
#include "gpu/worker/worker.h"
#include "tests/support/temp_folder.h"
#include "tests/support/test_process.h"

namespace chirpgrid {

inline bool has_opencl_gpu() { return opencl::find_device("").is_gpu; }

// Compiling is slow, so all tests of a build share their kernels.
inline std::string shared_kernel_cache() { return built_program("kernel-cache"); }

inline WorkerCommand opencl_worker(std::vector<std::string> arguments = {}) {
  return {.program = built_program("gpuclient-opencl"),
          .arguments = std::move(arguments),
          .timeout = TestProcess::kPatience,
          .variables = {"CHIRPGRID_OPENCL_CACHE=" + shared_kernel_cache(),
                        "POCL_CACHE_DIR=" + shared_kernel_cache() + "/pocl"}};
}

// The kernels of a GPU that has only what OpenCL 1.2 promises.
inline std::vector<std::string> as_smallest_gpu() {
  return {"--as-gpu", "--local-memory-kib", "32", "--workspace-mib", "32"};
}

// A simulated device, which logs every race between work-items, barrier that some of them miss,
// and invalid access.
class Oclgrind {
 public:
  [[nodiscard]] WorkerCommand worker(const std::string& local_memory_kib) const {
    WorkerCommand command = opencl_worker(
        {"--as-gpu", "--local-memory-kib", local_memory_kib, "--nominations", "4096"});
    command.variables = {
        "OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so",
        "CHIRPGRID_OPENCL_CACHE=" + folder_.path().string(), "OCLGRIND_LOG=" + log_path_.string(),
        // Inlining leaves marks in the code that it cannot run.
        "OCLGRIND_BUILD_OPTIONS=-Dalways_inline=noinline", "OCLGRIND_DATA_RACES=1",
        "OCLGRIND_LOCAL_MEM_SIZE=" + std::to_string(std::stoi(local_memory_kib) << 10),
        "OCLGRIND_MAX_ERRORS=5", "OCLGRIND_MAX_WGSIZE=128"};
    return command;
  }

  // It throws if Oclgrind never ran.
  [[nodiscard]] std::string log() const { return read_file(log_path_, 1 << 20); }

 private:
  TempFolder folder_;
  std::filesystem::path log_path_ = folder_.path() / "log";
};

}  // namespace chirpgrid
