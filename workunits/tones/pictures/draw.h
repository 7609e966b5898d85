// The pictures of a signal, from the rows of a unit of the tone search.

#pragma once

#include "workunits/signals/searched_unit.h"

namespace chirpgrid::tones {

// There are none without the unit's samples. Throws InputError if those are damaged.
SignalPictures draw_tone(const ResultReader& reader, const SignalToDraw& source);

}  // namespace chirpgrid::tones
