// The worker's side of worker_engine.cc. Both sides come from one build, so structs cross as bytes.

#pragma once

#include <complex>
#include <cstring>
#include <span>
#include <string>

#include "common/assert.h"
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

  void load_unit(const v1::Unit& settings, std::span<const std::byte> samples) final {
    load(make_plan(settings), {reinterpret_cast<const std::complex<float>*>(samples.data()),
                               samples.size() / sizeof(std::complex<float>)});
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
};

}  // namespace chirpgrid
