// A search keeps no unit once it has been searched. This makes a few of them again from their
// files, for the pictures and for measuring events.

#pragma once

#include <functional>
#include <span>

#include "client/search/inputs.h"
#include "workunits/split/split.h"

namespace chirpgrid {

// All that it takes to find a recording's unit again.
struct UnitAddress {
  const SearchInput* input = nullptr;
  const SearchPart* part = nullptr;  // Of that input's plan.
  size_t stream = 0;
  UnitPlace place{};
};

struct UnitRemaker {
  RecordingOptions reading;
  SplitOptions splitting;

  // Gives each unit as the search had it, with its index in `wanted`, on the calling thread. Each
  // file is read once, and only in the channels that are wanted. Only the wanted bands are cleaned,
  // and no unit is kept. Throws InputError if a file has changed since.
  void remake(std::span<const UnitAddress> wanted,
              const std::function<void(size_t index, const SplitUnit&)>& visit) const;
};

}  // namespace chirpgrid
