// A filterbank can give so many signals that writing them would take as long as the search.

#pragma once

#include <functional>
#include <string>

#include "workunits/signals/exports/export.h"

namespace chirpgrid {

inline constexpr size_t kLeastRowsAThread = 256;

// Gives each row's line to `write`, in order. Several threads call `line_of` at once.
void for_each_line(const SignalExport& job,
                   const std::function<std::string(const SignalRow&)>& line_of,
                   const std::function<void(const std::string&)>& write);

}  // namespace chirpgrid
