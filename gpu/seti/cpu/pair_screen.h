// The screening of one pair: its spectra in turn, then its bins' series, sixteen bins at a time.

#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <span>
#include <vector>

#include "gpu/cpu/thread_pool.h"
#include "gpu/seti/cpu/findings.h"
#include "gpu/seti/cpu/kernels.h"
#include "gpu/seti/cpu/unit_tables.h"

namespace chirpgrid::cpu {

enum class Stage : uint8_t { kSpectra, kAutocorrelations, kGaussians, kTriplets, kPulses };
inline constexpr std::array kStageNames{"spectra and spikes", "autocorrelations", "Gaussians",
                                        "triplets", "pulses"};

// What one thread keeps from pair to pair.
struct Workspace {
  PairSpectra spectra;
  LargeVector<Row> powers;
  std::vector<ScreenedSpike> spikes;
  LargeVector<Row> series;
  PulseBuffers pulses;
  std::array<std::chrono::duration<double>, kStageNames.size()> stage_times{};
};

// Runs on the pool's `thread`. There is a workspace for each of the pool's threads.
void screen_pair(const UnitTables& unit, uint32_t pair, Findings& findings, ThreadPool& pool,
                 std::span<Workspace> workspaces, unsigned thread);

}  // namespace chirpgrid::cpu
