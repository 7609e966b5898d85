#include <cuda_runtime_api.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdio>

#include "gpu/seti/cuda/screener.h"

int main(int argc, char** argv) try {
  using chirpgrid::cuda::kLeastLaneMebibytes;
  chirpgrid::cuda::ScreenerOptions options;
  bool about = false;
  CLI::App app(
      "Screens work units on one GPU. gpuclient starts it, and speaks to it over a socket.");
  app.footer("Example: gpuclient-cuda --about");
  app.option_defaults()->always_capture_default();
  app.add_flag("--about", about, "Print the CUDA version and the architectures of this build");
  app.add_option("--gpu", options.gpu_uuid, "The GPU's UUID; otherwise the first");
  app.add_option("--workspace-mib", options.workspace_mebibytes, "Card memory for the spectra")
      ->envname("CHIRPGRID_CUDA_WORKSPACE_MIB")
      ->check(CLI::Range(kLeastLaneMebibytes, size_t{4096}));
  app.add_option("--streams", options.lanes, "Streams that share the workspace")
      ->envname("CHIRPGRID_CUDA_STREAMS")
      ->check(CLI::Range(1, 16));
  app.add_option("--shared-memory-kib", options.shared_memory_kibibytes,
                 "The most shared memory for a block, to act as a smaller card")
      ->envname("CHIRPGRID_CUDA_SHARED_MEMORY_KIB")
      ->check(CLI::Range(48, 1024));
  app.add_option("--nominations", options.most_nominations, "The size of the nomination buffer")
      ->check(CLI::Range(1, 1 << 20));
  app.add_flag("--plain", options.plain, "Use cuFFT at every length")
      ->envname("CHIRPGRID_CUDA_PLAIN");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (about) {
    std::printf("cuda_runtime=%d\narchitectures=%s\n", CUDART_VERSION, CHIRPGRID_ARCHITECTURES);
    return 0;
  }
  return chirpgrid::serve_worker([&] { return chirpgrid::cuda::open_screener(options); });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
