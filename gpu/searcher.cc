#include "gpu/searcher.h"

#include <map>
#include <utility>

#include "common/assert.h"
#include "gpu/worker/worker.h"
#include "workunits/analysis.h"

namespace chirpgrid {
namespace {

// Passes each unit on to its own analysis's searcher.
class AnySearcher final : public Searcher {
 public:
  explicit AnySearcher(unsigned threads) {
    for (const SearcherFactory& factory : all_searchers()) {
      searchers_[factory.analysis] = factory.on_cpu(threads);
    }
  }

  explicit AnySearcher(std::shared_ptr<Worker> worker) : worker_(std::move(worker)) {
    for (const SearcherFactory& factory : all_searchers()) {
      searchers_[factory.analysis] = factory.in_worker(worker_);
    }
  }

  std::optional<std::string> search(const LoadedUnit& unit, const SearchOptions& options) override {
    last_used_ = searchers_.at(analysis_of(unit.settings()).name()).get();
    return last_used_->search(unit, options);
  }

  Measurements measure() override {
    CHIRPGRID_ASSERT(last_used_ != nullptr);
    return last_used_->measure();
  }

  void interrupt() noexcept override {
    if (worker_) worker_->interrupt();
  }

  std::unique_ptr<Searcher> open_lane(int lane) override {
    if (!worker_ || lane >= worker_->lanes()) return nullptr;
    return std::make_unique<AnySearcher>(std::make_shared<Worker>(*worker_, lane));
  }

 private:
  std::shared_ptr<Worker> worker_;
  std::map<std::string_view, std::unique_ptr<Searcher>> searchers_;
  Searcher* last_used_ = nullptr;
};

}  // namespace

std::unique_ptr<Searcher> open_cpu_searcher(unsigned threads) {
  return std::make_unique<AnySearcher>(threads);
}

std::unique_ptr<Searcher> open_worker_searcher(const WorkerCommand& command) {
  return std::make_unique<AnySearcher>(std::make_shared<Worker>(command));
}

}  // namespace chirpgrid
