#include "client/offline/watched_search.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "client/offline/progress_bar.h"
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
