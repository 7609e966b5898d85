// The worker's side of worker_engine.cc. Both sides come from one build, so structs cross as bytes.

#pragma once

#include <complex>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "common/assert.h"
#include "gpu/seti/sent_levels.h"
#include "gpu/worker/serve.h"
#include "workunits/seti/plan/nomination.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {

struct ScreenRequest {
  PairRange range;
  BestSoFar best;
};

// What a back end implements to run in a worker.
class PairScreener : public Screener {
 public:
  virtual void load(Plan plan, std::span<const std::complex<float>> samples) = 0;
  virtual Screening screen(PairRange range, const BestSoFar& best) = 0;

  // The samples come as complex floats, or in a quarter of that: a gain in float64, and a signed
  // byte for each part.
  void load_unit(const v1::Unit& settings, std::span<const std::byte> samples) final {
    Plan plan = make_plan(settings);
    const size_t count = plan.sample_count;
    if (samples.size() == sizeof(double) + 2 * count) {
      widen_levels(samples, widened_);
      samples = std::as_bytes(std::span(widened_));
    }
    CHIRPGRID_ASSERT(samples.size() == count * sizeof(std::complex<float>));
    load(std::move(plan), {reinterpret_cast<const std::complex<float>*>(samples.data()), count});
  }

  // The answer is a byte for buffer_full, a byte of trace for each pair, and the nominations.
  std::string answer(std::string_view request) final {
    ScreenRequest asked;
    CHIRPGRID_ASSERT(request.size() == sizeof asked);
    std::memcpy(&asked, request.data(), sizeof asked);
    const Screening screening = screen(asked.range, asked.best);
    std::string bytes(1, static_cast<char>(screening.buffer_full));
    bytes.append(screening.trace.begin(), screening.trace.end());
    bytes.append(reinterpret_cast<const char*>(screening.nominations.data()),
                 screening.nominations.size() * sizeof(Nomination));
    return bytes;
  }

 private:
  std::vector<float> widened_;
};

}  // namespace chirpgrid
