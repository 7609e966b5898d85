// The checks' first look at spectra, in float32, which takes a third of the time. It only acquits:
// whatever it doubts is computed again in float64.

#pragma once

#include <cstdint>
#include <vector>

#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {

// One pass over a spectrum gives all that the audit needs of most.
struct SpectrumScan {
  double mean = 0;       // This is the mean power.
  double largest = 0;    // This power leaves bin 0 out.
  double trace_sum = 0;  // The spectrum adds this to its pair's trace.
};

struct AuditScreen {
  struct Spike {
    uint32_t spectrum;
    uint32_t bin;
    double most_power;
  };

  uint8_t trace = 0;
  std::vector<Spike> spikes;  // All that may have `spike_power` or more, by spectrum.
};

AuditScreen screen_for_audit(const PreparedUnit& unit, uint32_t pair, double spike_power);

// The same spikes of one spectrum.
std::vector<AuditScreen::Spike> screen_spikes(const PreparedUnit& unit, uint32_t pair,
                                              uint32_t spectrum, double spike_power);

}  // namespace chirpgrid
