// Units for the tone search, from the cleaned bands of voltages that workunits/split makes.
//
// Each band is cut into rows, and each row is transformed. The bands' own bins then fit together
// into one spectrum of the whole stream. A unit takes one band's bins, and as much of its
// neighbours' as the fastest path can reach, so no tone is lost between two bands.
//
//   frequency ^   | . . . . / . |  margin, from the band above
//                 | . . . / . . |
//                 | . . / . . . |  the unit's own bins, in which its paths' middles count
//                 | . / . . . . |
//                 | / . . . . . |  margin, from the band below
//                 +-------------+---> rows

#pragma once

#include "workunits/intake/recording_splitter.h"
#include "workunits/tones/settings.h"

namespace chirpgrid::tones {

RecordingSplit split_voltages(const SplitRequest& request, const Settings& settings);

}  // namespace chirpgrid::tones
