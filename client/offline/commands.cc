#include "client/offline/commands.h"

#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstdlib>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "common/cli/progress_bar.h"
#include "common/os.h"
#include "gpu/probe/device_choice.h"
#include "workunits/analysis.h"

namespace chirpgrid {
namespace {

// Starts from `checkpoint`, and keeps it up to date.
std::string search_from(std::string& checkpoint, const LoadedUnit& unit,
                        std::unique_ptr<Searcher> searcher) {
  ProgressBar bar;
  const auto on_progress = [&](const SearchProgress& progress) {
    checkpoint = progress.checkpoint;
    bar.show(progress.fraction_done);
    return true;
  };
  return searcher->search(unit, {.resume_from = checkpoint, .on_progress = on_progress}).value();
}

}  // namespace

void add_device_flags(CLI::App& command, std::string& device, unsigned& threads) {
  as_setting(command.add_option("--device", device,
                                "auto (the default), cpu, gpu, opencl, or GPUs' UUIDs"))
      ->multi_option_policy(CLI::MultiOptionPolicy::Join)  // The settings may have a list.
      ->delimiter(',')
      ->check(accepted_by(parse_device_list));
  as_setting(command.add_option("--threads", threads, "For the CPU (default: one for each core)"))
      ->check(CLI::Range(0, 1024));
}

// A split may need gigabytes, and /tmp is often memory.
std::filesystem::path scratch_folder() {
  const char* chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  return why_folder_is_unwritable("/var/tmp") ? "/tmp" : "/var/tmp";
}

void check_output_file(const std::string& file, const std::vector<std::filesystem::path>& inputs) {
  std::error_code error;
  const std::filesystem::file_type type = std::filesystem::status(file, error).type();
  if (!error || error == std::errc::no_such_file_or_directory) {
    error = why_folder_is_unwritable(std::filesystem::absolute(file).parent_path());
  }
  if (!error && type == std::filesystem::file_type::directory) {
    error = std::make_error_code(std::errc::is_a_directory);
  }
  if (error) throw std::system_error(error, "cannot write " + file);
  std::error_code absent;
  for (const std::filesystem::path& input : inputs) {
    if (!std::filesystem::equivalent(input, file, absent)) continue;
    throw std::runtime_error(file + " is the input itself: choose another output");
  }
}

std::string search_with_fallback(const LoadedUnit& unit, std::unique_ptr<Searcher> searcher,
                                 const SearcherOpener& open_cpu) {
  std::string checkpoint;
  try {
    return search_from(checkpoint, unit, std::move(searcher));
  } catch (const DeviceError& error) {
    if (!open_cpu) throw;
    spdlog::warn("the GPU failed after {} of {} {}s, so the CPU takes over: {}",
                 unit.trials_done(checkpoint), unit.trials(),
                 analysis_of(unit.settings()).trial_name(), error.what());
  }
  return search_from(checkpoint, unit, open_cpu());
}

}  // namespace chirpgrid
