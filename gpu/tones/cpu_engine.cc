// A pool of threads takes the stripes of the trials, each of which is searched alone.

#include <algorithm>
#include <chrono>
#include <complex>
#include <cstring>
#include <mutex>
#include <optional>
#include <vector>

#include "gpu/cpu/thread_pool.h"
#include "gpu/tones/baseline.h"
#include "gpu/tones/engine.h"
#include "workunits/dsp/fftw_plan.h"
#include "workunits/tones/screen/stripe_screen.h"

namespace chirpgrid::tones {
namespace {

// The quickest of several runs.
double best_seconds(const auto& work) {
  double best = 1e9;
  for (int run = 0; run < 200; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(unsigned threads) : screens_(threads) {}

  void load(const v1::Unit& /*settings*/, const Plan& plan, std::string_view samples) override {
    if (!pool_) pool_.emplace(screens_.size());
    plan_ = &plan;
    samples_ = samples;
  }

  Screening screen(TrialRange trials) override {
    const int32_t first = plan_->stripes_before(trials.first);
    Screening screening{{}, std::vector<float>(plan_->stripes_before(trials.end) - first)};
    std::vector<std::vector<Nomination>> by_trial(trials.end - trials.first);
    std::mutex mutex;
    const auto screen_stripe = [&](uint32_t item, unsigned thread) {
      const auto stripe = static_cast<int32_t>(first + item);
      const auto trial =
          std::ranges::upper_bound(plan_->trials(), stripe, {}, &Trial::first_stripe) - 1;
      const auto index = static_cast<uint32_t>(trial - plan_->trials().begin());
      std::vector<Nomination> found;
      screening.trace[item] =
          screens_[thread].screen(*plan_, samples_, index, stripe - trial->first_stripe, found);
      if (found.empty()) return;
      const std::scoped_lock lock(mutex);
      std::vector<Nomination>& own = by_trial[index - trials.first];
      own.insert(own.end(), found.begin(), found.end());
      keep_strongest(own);
    };
    pool_->wait(*pool_->enqueue(screening.trace.size(), screen_stripe));
    for (const std::vector<Nomination>& own : by_trial)
      screening.nominations.insert(screening.nominations.end(), own.begin(), own.end());
    return screening;
  }

  Measurements measure() override {
    constexpr size_t kTiles = 16;
    std::vector<float> in(2 * kTiles * kTileBins);
    std::vector<float> out(in.size());
    if (!plan_->of_voltages()) {
      const double seconds = best_seconds([&] { std::ranges::copy(in, out.begin()); });
      return {"Copying alone",
              seconds * summed_bytes(*plan_) / static_cast<double>(sizeof(float) * in.size()),
              {}};
    }
    const FftwPlan<float> fft(FftwKind::kNegative, kTileBins, kTiles, FftwEffort::kMeasure);
    const double seconds = best_seconds([&] { fft.run(in.data(), out.data()); });
    return {"FFTW alone", seconds * tile_transforms(*plan_) / kTiles, {}};
  }

 private:
  const Plan* plan_ = nullptr;
  std::string_view samples_;
  std::vector<StripeScreen> screens_;    // One for each thread.
  std::optional<cpu::ThreadPool> pool_;  // It starts with the first unit.
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(unsigned threads) {
  return std::make_unique<CpuEngine>(threads);
}

}  // namespace chirpgrid::tones
