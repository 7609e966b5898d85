// The waterfall of a signal that moves through several units, or along a curve.
//
// An analysis draws a signal from one unit. A satellite's pass is instead pieced together from all
// the units that it crosses, each de-chirped along the one curve:
//
//   time |  +------+------+------+
//        |  |      |      |   /  |
//        |  |      |   ___|__/   |
//        |  +------+--/---+------+
//        |  |    __|_/    |      |
//        v  +---/--+------+------+   frequency

#pragma once

#include <span>

#include "workunits/signals/catalogue.h"
#include "workunits/signals/events/scan_archive.h"

namespace chirpgrid {

struct DrawnSignal {
  const SignalRow* row = nullptr;
  SignalPictures* pictures = nullptr;  // As its analysis drew them.
};

// Replaces the waterfalls that show only part of a pass, or miss its curve. Each recording's units
// are read once. Throws InputError if their samples are damaged.
void show_whole_passes(Catalogue& catalogue, ScanArchive& archive,
                       std::span<const DrawnSignal> signals);

}  // namespace chirpgrid
