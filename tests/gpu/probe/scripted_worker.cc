// A GPU worker that screens on the CPU, and is as sick as a file tells it to be. The file is
// $SCRIPTED_WORKER_FOLDER/UUID.script, and is read before each range. It holds one word:
//
//   refuse   does not start          stall    waits while the word stands, after a unit's first
//   range crash    dies, likewise after    wrong    gives a wrong trace slow     takes 0.2 s a
//   range     blind    nominates nothing

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <thread>

#include "gpu/seti/engine.h"
#include "gpu/seti/pair_screener.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {
namespace {

class ScriptedDevice : public PairScreener {
 public:
  explicit ScriptedDevice(const std::string& uuid)
      : stem_(std::string(std::getenv("SCRIPTED_WORKER_FOLDER")) + "/" + uuid) {
    note("start");
    if (script() == "refuse") throw DeviceError("out of memory");
  }

  void load(Plan plan, std::span<const std::complex<float>> samples) override {
    unit_.plan = std::move(plan);
    unit_.samples.values().assign(samples.begin(), samples.end());
    engine_->load(unit_);
    loaded_ = true;
  }

  Screening screen(PairRange range, const BestSoFar& best) override {
    using namespace std::chrono_literals;
    if (std::exchange(loaded_, false) && range.first > 0) note("resume");
    if (range.first > 0 && script() == "stall") note("stall");
    while (range.first > 0 && script() == "stall") std::this_thread::sleep_for(20ms);
    if (range.first > 0 && script() == "crash") std::_Exit(EXIT_FAILURE);
    if (script() == "slow") std::this_thread::sleep_for(200ms);
    engine_->submit(range, best);
    Screening screening = engine_->collect();
    if (script() == "blind") screening.nominations.clear();
    if (script() == "wrong") {
      for (uint8_t& byte : screening.trace) byte += 100;
    }
    return screening;
  }

  Measurements measure() override { return engine_->measure(); }

 private:
  [[nodiscard]] std::string script() const {
    std::string word;
    std::ifstream(stem_ + ".script") >> word;
    return word;
  }

  void note(const char* event) const {
    std::ofstream(stem_ + ".events", std::ios::app) << event << ' ' << getpid() << '\n';
  }

  std::string stem_;
  PreparedUnit unit_;
  std::unique_ptr<Engine> engine_ = make_cpu_engine(1);
  bool loaded_ = false;
};

}  // namespace
}  // namespace chirpgrid

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cout << "cuda_runtime=13000\narchitectures=75,80,90\nanalysis=narrowband\n";
    return 0;
  }
  return chirpgrid::serve_worker(
      {{"narrowband", [&] { return std::make_unique<chirpgrid::ScriptedDevice>(argv[2]); }}});
}
