#include "client/offline/analyze.h"

#include <spdlog/spdlog.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <system_error>

#include "client/offline/result_table.h"
#include "client/offline/watched_search.h"
#include "common/files.h"
#include "gpu/probe/device_choice.h"
#include "workunits/formats/unit_file.h"
#include "workunits/seti/formats/result_file.h"

namespace chirpgrid {
namespace {

// Finds out before a long search, rather than after it.
void check_output_file(const AnalyzeOptions& options) {
  const std::filesystem::path folder = std::filesystem::absolute(options.output_file).parent_path();
  if (access(folder.c_str(), W_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + options.output_file);
  }
  std::error_code absent;
  if (std::filesystem::is_directory(options.output_file, absent)) {
    throw std::system_error(EISDIR, std::generic_category(), "cannot write " + options.output_file);
  }
  if (std::filesystem::equivalent(options.unit_file, options.output_file, absent)) {
    throw std::runtime_error(options.output_file + " is the unit itself: choose another output");
  }
}

v1::Result search_on_chosen_device(const PreparedUnit& unit, const AnalyzeOptions& options) {
  OpenDevice chosen = open_first_device(options.device, options.threads);
  spdlog::info("{}", chosen.reason);
  spdlog::info("searching the {} pairs of {} on {}", unit.plan.pair_count(), unit.settings.name(),
               chosen.device.name);
  EngineOpener open_cpu;
  if (chosen.device.is_gpu() && std::ranges::count(parse_device_list(options.device), "auto") > 0) {
    open_cpu = [&] { return open_first_device(kCpuDeviceId, options.threads).engine; };
  }
  return search_with_fallback(unit, std::move(chosen.engine), open_cpu);
}

}  // namespace

ResultFormat result_format_of(const std::string& output_file) {
  const std::string extension = std::filesystem::path(output_file).extension();
  if (strcasecmp(extension.c_str(), ".sah") == 0) return ResultFormat::kSah;
  if (strcasecmp(extension.c_str(), ".json") == 0) return ResultFormat::kJson;
  throw std::invalid_argument(output_file + " must end in .sah or .json");
}

void analyze(const AnalyzeOptions& options) {
  const PreparedUnit unit = prepare_unit(read_unit_file(options.unit_file));
  if (!options.output_file.empty()) check_output_file(options);

  const auto start = std::chrono::steady_clock::now();
  const v1::Result result = search_on_chosen_device(unit, options);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (result.overflow()) {
    spdlog::warn("result_overflow: stopped at the unit's limit of {} detections, in pair {} of {}",
                 unit.plan.max_signals, result.trace().size() + 1, unit.plan.pair_count());
  }
  spdlog::info("done in {:.2f} s", time.count());

  // The file comes first, in case the reader of a pipe has gone. If it fails, the result still
  // shows.
  const auto print = [&] {
    fmt::print("{}", options.json ? format_result_json(unit.settings, result)
                                  : format_result_table(result));
  };
  try {
    if (!options.output_file.empty()) {
      const bool sah = result_format_of(options.output_file) == ResultFormat::kSah;
      write_file_atomically(options.output_file,
                            (sah ? format_result_sah : format_result_json)(unit.settings, result));
    }
  } catch (const std::system_error&) {
    print();
    throw;
  }
  print();
}

}  // namespace chirpgrid
