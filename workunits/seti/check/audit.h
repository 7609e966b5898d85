// A spot check that a result's spectra were really computed, and each search really run on them.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "chirpgrid/v1/seti.pb.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {

inline constexpr uint32_t kAuditedPairs = 6;

// Draws `pairs` of the pairs that the trace covers, weighted by their cost, and recomputes their
// spectra. For every kAuditedPairs of them, it also runs a piece of each other search. Returns the
// fault if a trace byte is wrong, a detection is missing or a best signal is beaten. The result may
// hold anything. Whoever made it must not have known the seed.
std::optional<std::string> audit_result(const PreparedUnit& unit, const v1::Result& result,
                                        uint64_t seed, uint32_t pairs = kAuditedPairs);

}  // namespace chirpgrid
