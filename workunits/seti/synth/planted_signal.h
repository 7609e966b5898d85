#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <span>

#include "chirpgrid/v1/seti.pb.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {

// A signal, in the terms in which the search should report it. By type, it is:
//   spike            a tone that lasts one spectrum
//   autocorrelation  an echo that lasts one spectrum; frequency and chirp rate are not used
//   Gaussian         a tone that rises and falls as the beam passes over it
//   triplet          three bursts, each one spectrum long
//   pulse            a train of such bursts, which lasts one and a half chunks
struct PlantedSignal {
  v1::Detection::Type type = v1::Detection::SPIKE;
  uint32_t fft_length = 0;  // One of the unit's.
  double start_frequency_hz = 0;
  double chirp_rate_hz_per_s = 0;
  double time_s = 0;    // Of its middle.
  double period_s = 0;  // For an autocorrelation, the delay.
  double power = 0;     // At its peak, over the noise in one bin.
};

// `samples` hold noise of power 1, of which quantising will keep the share `efficiency`. The signal
// is made stronger to make up for that.
void add_signal(const Plan& plan, const PlantedSignal& signal, double efficiency,
                std::span<std::complex<double>> samples);

// The strongest of the result's detections that have the signal's type, FFT length, frequency, time
// and period, as nearly as that FFT length can tell.
std::optional<v1::SetiRecord> find_planted(const Plan& plan, const PlantedSignal& signal,
                                           const v1::Result& result);

}  // namespace chirpgrid
