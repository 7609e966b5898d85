// A device that screens the trials of a tone search.

#pragma once

#include <memory>
#include <string_view>

#include "gpu/measurements.h"
#include "workunits/tones/plan/screening.h"

namespace chirpgrid::tones {

// For one thread at a time. Its methods throw DeviceError.
class Engine {
 public:
  virtual ~Engine() = default;

  // All three must last until the next unit is loaded.
  virtual void load(const v1::Unit& settings, const Plan& plan, std::string_view samples) = 0;
  virtual Screening screen(TrialRange trials) = 0;
  virtual Measurements measure() = 0;
};

std::unique_ptr<Engine> make_cpu_engine(unsigned threads);

}  // namespace chirpgrid::tones
