// A GPU worker that screens on the CPU. It has the analysis "mean", and unless ONLY_MEAN is set,
// SETI@home's search too.

#include <cstdlib>
#include <iostream>

#include "gpu/seti/engine.h"
#include "gpu/seti/pair_screener.h"
#include "tests/mean_spectrum/mean_unit.h"
#include "workunits/seti/exact/prepared_unit.h"
#include "workunits/seti/plan/limits.h"

namespace chirpgrid {
namespace {

class MeanScreener final : public Screener {
 public:
  void load_unit(const v1::Unit& settings, std::span<const std::byte> samples) override {
    channels_ = mean::settings_of(settings).channels();
    samples_ = samples;
  }
  std::string answer(std::string_view request) override {
    const uint32_t channel = std::stoul(std::string(request));
    return std::to_string(mean::channel_power<float>(samples_, channels_, channel));
  }
  Measurements measure() override { return {}; }

 private:
  uint32_t channels_ = 0;
  std::span<const std::byte> samples_;
};

class CpuPairScreener final : public PairScreener {
 public:
  void load(Plan plan, std::span<const std::complex<float>> samples) override {
    unit_.plan = std::move(plan);
    unit_.samples.values().assign(samples.begin(), samples.end());
    engine_->load(unit_);
  }
  Screening screen(PairRange range, const BestSoFar& best) override {
    engine_->submit(range, best);
    return engine_->collect();
  }
  Measurements measure() override { return engine_->measure(); }

 private:
  PreparedUnit unit_;
  std::unique_ptr<Engine> engine_ = make_cpu_engine(1);
};

}  // namespace
}  // namespace chirpgrid

int main(int argc, char** /*argv*/) {
  using chirpgrid::WorkerAnalysis;
  std::vector<WorkerAnalysis> analyses{
      {chirpgrid::mean::kName, [] { return std::make_unique<chirpgrid::MeanScreener>(); }}};
  if (std::getenv("ONLY_MEAN") == nullptr) {
    analyses.push_back({chirpgrid::kNarrowbandName,
                        [] { return std::make_unique<chirpgrid::CpuPairScreener>(); }});
  }
  const char* id = std::getenv("WORKER_DEVICE_ID");
  if (argc != 2) return chirpgrid::serve_worker(analyses, {"Mean card", id != nullptr ? id : ""});
  std::cout << "cuda_runtime=13000\narchitectures=75,80,90\n";
  for (const WorkerAnalysis& analysis : analyses) std::cout << "analysis=" << analysis.name << '\n';
}
