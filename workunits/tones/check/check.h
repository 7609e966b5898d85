// The checks of a tone search's result. Each returns the first fault that it finds.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workunits/analysis.h"
#include "workunits/tones/exact/path_meter.h"

namespace chirpgrid::tones {

// Whether a result or checkpoint has the sizes, indices and order that the plan calls for.
std::optional<std::string> fault_of_form(const Plan& plan, const v1::ToneResult& result);

// Replaces each path's sum by our own.
std::optional<std::string> recheck_paths(const Plan& plan, PathMeter& meter,
                                         v1::ToneResult& result);

// Whether the result lacks one of these paths, or one as good from the same cell. They are measured
// again, so their sums need not be true.
ResultComparison compare_paths(const Plan& plan, PathMeter& meter, const v1::ToneResult& result,
                               const std::vector<Path>& others);

inline constexpr int kAuditedStripes = 6;

// Searches a few stripes again. As LoadedUnit::audit.
std::optional<std::string> audit_stripes(const Plan& plan, std::string_view samples,
                                         const v1::ToneResult& result, uint64_t seed,
                                         std::optional<double> search_seconds);

}  // namespace chirpgrid::tones
