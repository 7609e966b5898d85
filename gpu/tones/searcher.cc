// The tone search of a unit: an engine screens its trials in order, and the host confirms them.

#include "gpu/searcher.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "gpu/tones/engine.h"
#include "gpu/tones/wire.h"
#include "gpu/worker/worker.h"
#include "workunits/tones/exact/findings.h"
#include "workunits/tones/tone_unit.h"

namespace chirpgrid {
namespace tones {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Seconds kStepTime(0.1);
// So many trials' nominations always fit in a worker's answer.
constexpr uint32_t kMostTrialsAtOnce = 64;

class WorkerEngine final : public Engine {
 public:
  explicit WorkerEngine(std::shared_ptr<Worker> worker) : worker_(std::move(worker)) {}

  void load(const v1::Unit& settings, const Plan& plan, std::string_view samples) override {
    plan_ = &plan;
    worker_->load(kAnalysisName, settings, samples.size());
    worker_->send_samples(std::as_bytes(std::span(samples)));
  }

  Screening screen(TrialRange trials) override {
    worker_->submit(bytes_of<TrialRange>({&trials, 1}));
    const std::string answer = worker_->collect();
    const size_t trace_bytes = std::min(
        sizeof(float) * (plan_->stripes_before(trials.end) - plan_->stripes_before(trials.first)),
        answer.size());
    return {values_of<Nomination>(std::string_view(answer).substr(trace_bytes)),
            values_of<float>(std::string_view(answer).substr(0, trace_bytes))};
  }

  Measurements measure() override { return worker_->measure(); }

 private:
  std::shared_ptr<Worker> worker_;
  const Plan* plan_ = nullptr;
};

class ToneSearcher final : public Searcher {
 public:
  explicit ToneSearcher(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {}

  std::optional<std::string> search(const LoadedUnit& loaded,
                                    const SearchOptions& options) override {
    const auto& unit = dynamic_cast<const ToneUnit&>(loaded);
    const Plan& plan = unit.plan();
    v1::ToneResult result = unit.parse_checkpoint(options.resume_from);
    PathMeter meter(plan, unit.samples());
    engine_->load(unit.settings(), plan, unit.samples());

    const double operations = plan.operations();
    std::string checkpoint = options.resume_from;
    const double resumed = plan.operations({0, result.trials_done()}) / operations;
    SearchProgress progress{resumed, checkpoint, resumed, 0, kStepTime};
    for (Clock::time_point saved = Clock::now(); result.trials_done() < unit.trials();) {
      const TrialRange trials = next_trials(plan, result.trials_done());
      const Clock::time_point start = Clock::now();
      const Screening screening = engine_->screen(trials);
      const Clock::time_point screened = Clock::now();
      if (!confirm(plan, meter, trials, screening, result))
        throw DeviceError("its sums along the paths of a tone search are wrong");
      const bool is_last = trials.end == unit.trials();
      progress.step_time = std::max<Seconds>(screened - start, std::chrono::microseconds(1));
      operations_a_second_ = plan.operations(trials) / progress.step_time.count();
      progress.confirm_seconds += Seconds(Clock::now() - screened).count();
      progress.fraction_done =
          is_last ? 1 : progress.fraction_done + plan.operations(trials) / operations;
      if (is_last || screened - saved >= options.checkpoint_interval) {
        checkpoint = result.SerializeAsString();
        progress.checkpoint_fraction = progress.fraction_done;
        saved = screened;
      }
      if (options.on_progress && !options.on_progress(progress) && !is_last) return std::nullopt;
    }
    return checkpoint;
  }

  Measurements measure() override { return engine_->measure(); }

 private:
  [[nodiscard]] TrialRange next_trials(const Plan& plan, uint32_t first) const {
    const auto most = std::min<uint32_t>(plan.trials().size(), first + kMostTrialsAtOnce);
    TrialRange trials{first, first + 1};
    double left = operations_a_second_ * kStepTime.count() - plan.trials()[first].operations;
    for (; trials.end < most && left > 0; ++trials.end)
      left -= plan.trials()[trials.end].operations;
    return trials;
  }

  std::unique_ptr<Engine> engine_;
  double operations_a_second_ = 0;  // In the last step, which may be another unit's.
};

}  // namespace

}  // namespace tones

SearcherFactory tones_searchers() {
  using tones::ToneSearcher;
  return {tones::kAnalysisName,
          [](unsigned threads) -> std::unique_ptr<Searcher> {
            return std::make_unique<ToneSearcher>(tones::make_cpu_engine(threads));
          },
          [](std::shared_ptr<Worker> worker) -> std::unique_ptr<Searcher> {
            return std::make_unique<ToneSearcher>(
                std::make_unique<tones::WorkerEngine>(std::move(worker)));
          }};
}

}  // namespace chirpgrid
