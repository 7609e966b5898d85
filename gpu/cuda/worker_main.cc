#include <cuda_runtime_api.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cstdio>

#include "gpu/cuda/card.h"

int main(int argc, char** argv) try {
  namespace cuda = chirpgrid::cuda;
  cuda::ScreenerOptions options;
  std::string gpu_uuid;
  size_t shared_memory_kibibytes = 1024;
  bool about = false;
  CLI::App app(
      "Screens work units on one GPU. gpuclient starts it, and speaks to it over a socket.");
  app.footer("Example: gpuclient-cuda --about");
  app.option_defaults()->always_capture_default();
  app.add_flag("--about", about,
               "Print the CUDA version, architectures and analyses of this build");
  app.add_option("--gpu", gpu_uuid, "The GPU's UUID; otherwise the first");
  app.add_option("--workspace-mib", options.workspace_mebibytes, "Card memory for the spectra")
      ->envname("CHIRPGRID_CUDA_WORKSPACE_MIB")
      ->check(CLI::Range(cuda::kLeastStreamMebibytes, size_t{4096}));
  app.add_option("--streams", options.streams, "Streams that share the workspace")
      ->envname("CHIRPGRID_CUDA_STREAMS")
      ->check(CLI::Range(1, 16));
  app.add_option("--shared-memory-kib", shared_memory_kibibytes,
                 "The most shared memory for a block, to act as a smaller card")
      ->envname("CHIRPGRID_CUDA_SHARED_MEMORY_KIB")
      ->check(CLI::Range(48, 1024));
  app.add_option("--nominations", options.most_nominations, "The size of the nomination buffer")
      ->check(CLI::Range(1, 1 << 20));
  app.add_flag("--plain", options.plain, "Use cuFFT at every length")
      ->envname("CHIRPGRID_CUDA_PLAIN");
  // The client shows only the last line.
  app.failure_message(
      [](const CLI::App*, const CLI::Error& error) { return error.what() + std::string("\n"); });
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (about) {
    std::printf("cuda_runtime=%d\narchitectures=%s\n", CUDART_VERSION, CHIRPGRID_ARCHITECTURES);
    for (const cuda::ScreenerFactory& factory : cuda::all_screeners()) {
      std::printf("analysis=%s\n", std::string(factory.analysis).c_str());
    }
    return 0;
  }
  cuda::limit_work_queues(options.streams * chirpgrid::worker_lanes());
  cuda::BlockLimits limits = cuda::open_card(gpu_uuid);
  limits.shared_memory_bytes = std::min(limits.shared_memory_bytes, shared_memory_kibibytes << 10);
  const int card = cuda::card_of_this_thread();
  std::vector<chirpgrid::WorkerAnalysis> analyses;
  for (const cuda::ScreenerFactory& factory : cuda::all_screeners()) {
    analyses.push_back({factory.analysis, [&] {
                          cuda::use_card_on_this_thread(card);
                          return factory.open(options, limits);
                        }});
  }
  // The list of architectures rises.
  return chirpgrid::serve_worker(analyses, cuda::describe_card(std::stoi(CHIRPGRID_ARCHITECTURES)));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
