// What `search --machine-readable` prints, for programs such as the Python package. docs/python.md
// describes it.

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>

#include "workunits/signals/catalogue.h"
#include "workunits/signals/coverage/coverage.h"
#include "workunits/signals/events/event.h"

namespace chirpgrid {

// One line on standard error.
void print_progress_line(double fraction_done);

struct MachineResults {
  Catalogue& catalogue;
  const WorkTally& work;
  std::optional<std::span<const Event>> events;  // They take the place of the signals.
  size_t pictures = 0;                           // Of so many of the first rows.
  std::function<std::map<SignalId, SignalPictures>(std::span<const SignalRow>)> draw;
};

// One object on standard output.
void print_results_object(const MachineResults& results);

}  // namespace chirpgrid
