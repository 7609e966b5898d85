// SETI@home's search, as a Searcher on each kind of device.

#include <utility>

#include "gpu/seti/cpu/cpu_engine.h"
#include "gpu/seti/search.h"
#include "gpu/seti/worker_engine.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/seti_unit.h"

namespace chirpgrid {
namespace {

class EngineSearcher final : public Searcher {
 public:
  explicit EngineSearcher(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {}

  std::optional<std::string> search(const LoadedUnit& unit, const SearchOptions& options) override {
    const auto result =
        search_unit(dynamic_cast<const SetiUnit&>(unit).prepared(), *engine_, options);
    return result ? std::optional(result->SerializeAsString()) : std::nullopt;
  }

  Measurements measure() override { return engine_->measure(); }

 private:
  std::unique_ptr<Engine> engine_;
};

}  // namespace

std::unique_ptr<Searcher> make_searcher(std::unique_ptr<Engine> engine) {
  return std::make_unique<EngineSearcher>(std::move(engine));
}

SearcherFactory seti_searchers() {
  return {kNarrowbandName, [](unsigned threads) { return make_searcher(make_cpu_engine(threads)); },
          [](std::shared_ptr<Worker> worker) {
            return make_searcher(make_worker_engine(std::move(worker)));
          }};
}

}  // namespace chirpgrid
