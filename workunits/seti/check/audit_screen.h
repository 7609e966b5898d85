// The checks' first look at spectra, in float32, which takes a fifth of the time. It only acquits:
// whatever it doubts is computed again in float64.

#pragma once

#include <cstdint>
#include <vector>

#include "workunits/seti/exact/prepared_unit.h"
#include "workunits/seti/screen/spectra.h"

namespace chirpgrid {

struct AuditScreen {
  struct Spike {
    uint32_t spectrum;
    uint32_t bin;
    double most_power;
  };

  uint8_t trace = 0;
  std::vector<Spike> spikes;  // All that may have `spike_power` or more, by spectrum.
};

// For one thread. The unit must outlive it.
class AuditScreener {
 public:
  explicit AuditScreener(const PreparedUnit& unit) : plan_(unit.plan), samples_(unit.samples) {}

  AuditScreen screen(uint32_t pair, double spike_power);

 private:
  const Plan& plan_;
  cpu::ScreenSamples samples_;
  cpu::PairSpectra spectra_;
};

// The same spikes of one spectrum.
std::vector<AuditScreen::Spike> screen_spikes(const PreparedUnit& unit, uint32_t pair,
                                              uint32_t spectrum, double spike_power);

}  // namespace chirpgrid
