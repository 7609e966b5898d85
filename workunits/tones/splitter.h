#pragma once

#include "workunits/intake/recording_splitter.h"

namespace chirpgrid::tones {

const RecordingSplitter& tone_splitter();

}  // namespace chirpgrid::tones
