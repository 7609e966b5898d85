// Compiled kernels on disk. Compiling takes a driver seconds, and loading them milliseconds.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace chirpgrid::opencl {

// Any number of threads and programs may share a folder. Nothing here throws: a file that is
// damaged or cannot be written only costs a compilation.
class KernelCache {
 public:
  // An empty path keeps nothing.
  explicit KernelCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // `slot` says which program this is, for which device. `version` is all else that the binary
  // depends on. A slot holds one version, so new builds and drivers leave nothing behind.
  [[nodiscard]] std::optional<std::string> load(std::string_view slot,
                                                std::string_view version) const;
  void store(std::string_view slot, std::string_view version, std::string_view binary) const;

 private:
  [[nodiscard]] std::filesystem::path path_of(std::string_view slot) const;

  std::filesystem::path folder_;
};

}  // namespace chirpgrid::opencl
