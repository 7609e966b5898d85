#include <chrono>
#include <string>
#include <utility>

#include "gpu/searcher.h"
#include "gpu/worker/worker.h"
#include "tests/mean_spectrum/mean_unit.h"

namespace chirpgrid {
namespace mean {
namespace {

// Without a worker, it screens on the calling thread. A worker is asked for a channel, and answers
// with its power, both as text.
class MeanSearcher final : public Searcher {
 public:
  explicit MeanSearcher(std::shared_ptr<Worker> worker) : worker_(std::move(worker)) {}

  std::optional<std::string> search(const LoadedUnit& loaded,
                                    const SearchOptions& options) override {
    constexpr double kMargin = 0.99;
    const auto& unit = dynamic_cast<const MeanUnit&>(loaded);
    if (worker_) {
      worker_->load(kName, unit.settings(), unit.samples().size());
      worker_->send_samples(unit.samples());
    }
    auto result = parse_message<Result>(options.resume_from);
    for (uint32_t channel = result.searched_channels_size(); channel < unit.trials(); ++channel) {
      if (screen(unit, channel) > kMargin * unit.threshold()) unit.confirm(channel, result);
      result.add_searched_channels(channel);
      const double done = (channel + 1.0) / unit.trials();
      if (options.on_progress && !options.on_progress({done, result.SerializeAsString(), done, 0,
                                                       std::chrono::milliseconds(1)})) {
        return std::nullopt;
      }
    }
    return result.SerializeAsString();
  }

  Measurements measure() override { return {}; }  // It has no stages, and no FFT to compare with.

 private:
  float screen(const MeanUnit& unit, uint32_t channel) {
    if (!worker_) return channel_power<float>(unit.samples(), unit.trials(), channel);
    worker_->submit(std::to_string(channel));
    return std::stof(worker_->collect());
  }

  std::shared_ptr<Worker> worker_;
};

std::unique_ptr<Searcher> in_worker(std::shared_ptr<Worker> worker) {
  return std::make_unique<MeanSearcher>(std::move(worker));
}

}  // namespace
}  // namespace mean

SearcherFactory mean_searchers() {
  return {mean::kName, [](unsigned) { return mean::in_worker(nullptr); }, mean::in_worker};
}

}  // namespace chirpgrid
