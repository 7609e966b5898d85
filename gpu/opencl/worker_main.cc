#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "common/environment.h"
#include "gpu/opencl/device.h"
#include "gpu/opencl/screeners.h"

namespace {

namespace opencl = chirpgrid::opencl;

// Large batches need few launches, which spares the host. A CPU gains nothing by them.
size_t default_workspace_bytes(const opencl::Device& device) {
  constexpr size_t kLeast = size_t{32} << 20;
  constexpr size_t kMost = size_t{1536} << 20;
  return device.is_gpu() ? std::clamp(device.memory_bytes() / 32, kLeast, kMost) : kLeast;
}

std::string default_cache_folder() {
  const auto folder = chirpgrid::default_cache_dir();
  return folder ? *folder / "kernels" : "";
}

}  // namespace

int main(int argc, char** argv) try {
  opencl::ScreenerOptions options;
  opencl::DeviceOptions device_options;
  std::string id;
  std::string cache_folder = default_cache_folder();
  size_t workspace_mebibytes = 0;
  size_t local_kibibytes = 64;
  bool about = false;
  CLI::App app(
      "Screens work units on one OpenCL device. gpuclient starts it, and speaks to it over a "
      "socket.");
  app.footer("Example: gpuclient-opencl --about");
  app.add_flag("--about", about, "Print the OpenCL version and analyses of this build");
  app.add_option("--gpu", id, "The device's ID; otherwise the first GPU, or else the first device");
  app.add_option("--workspace-mib", workspace_mebibytes,
                 "Device memory for the spectra; otherwise a 32nd of a GPU's, from 32 to 1536")
      ->envname("CHIRPGRID_OPENCL_WORKSPACE_MIB")
      ->check(CLI::Range(1, 4096));
  app.add_option("--local-memory-kib", local_kibibytes,
                 "The most local memory for a work-group, to act as a smaller device")
      ->envname("CHIRPGRID_OPENCL_LOCAL_MEMORY_KIB")
      ->check(CLI::Range(opencl::kLeastLocalBytes >> 10, size_t{64}));
  app.add_flag("--as-gpu", device_options.as_gpu, "Give a CPU the very kernels of a GPU");
  app.add_option("--cache", cache_folder, "The folder for compiled kernels")
      ->envname("CHIRPGRID_OPENCL_CACHE")
      ->capture_default_str();
  app.add_option("--nominations", options.most_nominations, "The size of the nomination buffer")
      ->check(CLI::Range(1, 1 << 20));
  // The client shows only the last line.
  app.failure_message(
      [](const CLI::App*, const CLI::Error& error) { return error.what() + std::string("\n"); });
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (about) {
    std::printf("opencl_c=1.2\n");
    for (const opencl::ScreenerFactory& factory : opencl::all_screeners()) {
      std::printf("analysis=%s\n", std::string(factory.analysis).c_str());
    }
    return 0;
  }
  // Otherwise PoCL compiles each kernel again, for small and for large launches.
  setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
  device_options.cache_folder = cache_folder;
  device_options.most_local_bytes = local_kibibytes << 10;
  opencl::Device device(opencl::find_device(id), device_options);
  options.workspace_bytes =
      workspace_mebibytes > 0 ? workspace_mebibytes << 20 : default_workspace_bytes(device);
  std::vector<chirpgrid::WorkerAnalysis> analyses;
  for (const opencl::ScreenerFactory& factory : opencl::all_screeners()) {
    analyses.push_back({factory.analysis, [&] { return factory.open(device, options); }});
  }
  return chirpgrid::serve_worker(analyses);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
