#include <algorithm>
#include <complex>
#include <deque>
#include <utility>

#include "gpu/seti/engine.h"
#include "gpu/seti/pair_screener.h"
#include "gpu/worker/worker.h"
#include "workunits/seti/exact/prepared_unit.h"
#include "workunits/seti/plan/limits.h"

namespace chirpgrid {
namespace {

class WorkerEngine : public Engine {
 public:
  explicit WorkerEngine(std::shared_ptr<Worker> worker) : worker_(std::move(worker)) {}

  void load(const PreparedUnit& unit) override {
    discard();
    const SampleView samples = unit.samples.view();
    samples.levels != nullptr ? send_levels(unit.settings, samples)
                              : send_values(unit.settings, samples);
  }

  void submit(PairRange range, const BestSoFar& best) override {
    const ScreenRequest request{range, best};
    worker_->submit({reinterpret_cast<const char*>(&request), sizeof request});
    submitted_.push_back(range);
  }

  Screening collect() override {
    const std::string answer = worker_->collect();
    const uint32_t pairs = submitted_.front().size();
    submitted_.pop_front();
    if (answer.size() <= pairs) throw DeviceError("the GPU worker's answer is cut short");
    const auto trace = std::span(answer).subspan(1, pairs);
    const auto nominations = std::as_bytes(std::span(answer).subspan(1 + pairs));
    Screening screening{std::vector<Nomination>(nominations.size() / sizeof(Nomination)),
                        {trace.begin(), trace.end()},
                        answer[0] != 0};
    const auto room = std::as_writable_bytes(std::span(screening.nominations));
    std::copy_n(nominations.begin(), room.size(), room.begin());
    return screening;
  }

  void discard() noexcept override {
    worker_->discard();
    submitted_.clear();
  }

  [[nodiscard]] std::chrono::duration<double> preferred_range_time() const override {
    return std::chrono::milliseconds(100);
  }

  Measurements measure() override { return worker_->measure(); }

 private:
  void send_levels(const v1::Unit& settings, SampleView samples) {
    const std::span levels(samples.levels, 2 * samples.size);
    worker_->load(kNarrowbandName, settings, sizeof samples.gain + levels.size());
    worker_->send_samples(std::as_bytes(std::span(&samples.gain, 1)));
    worker_->send_samples(std::as_bytes(levels));
  }

  void send_values(const v1::Unit& settings, SampleView samples) {
    constexpr size_t kPiece = 8192;
    std::vector<std::complex<float>> rounded;
    worker_->load(kNarrowbandName, settings, samples.size * sizeof(rounded[0]));
    for (size_t first = 0; first < samples.size; first += kPiece) {
      rounded.resize(std::min(kPiece, samples.size - first));
      samples.read(first, std::span(rounded));
      worker_->send_samples(std::as_bytes(std::span(rounded)));
    }
  }

  std::shared_ptr<Worker> worker_;
  std::deque<PairRange> submitted_;
};

}  // namespace

std::unique_ptr<Engine> make_worker_engine(std::shared_ptr<Worker> worker) {
  return std::make_unique<WorkerEngine>(std::move(worker));
}

}  // namespace chirpgrid
