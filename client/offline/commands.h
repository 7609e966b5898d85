// The commands of gpuclient that need no server.

#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/cli/command_line.h"
#include "gpu/searcher.h"

namespace chirpgrid {

void add_analyze_command(CLI::App& app);
void add_bench_command(CLI::App& app);

void add_device_flags(CLI::App& command, std::string& device, unsigned& threads);

// For the files of a split.
std::filesystem::path scratch_folder();

// Throws unless the file can be written and is none of the inputs. It is for finding that out
// before a long search, rather than after it.
void check_output_file(const std::string& file, const std::vector<std::filesystem::path>& inputs);

using SearcherOpener = std::function<std::unique_ptr<Searcher>()>;

// Shows a progress bar on a terminal. If the device fails and there is an `open_cpu`, logs why and
// goes on from the last checkpoint on the CPU; otherwise throws DeviceError.
std::string search_with_fallback(const LoadedUnit& unit, std::unique_ptr<Searcher> searcher,
                                 const SearcherOpener& open_cpu);

}  // namespace chirpgrid
