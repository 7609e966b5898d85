#pragma once

#include <functional>

#include "gpu/probe/device_choice.h"

namespace chirpgrid {

using OpenSearcher = std::function<Searcher&()>;

// Searches a made-up unit of each analysis that the device has. Throws DeviceError unless it finds
// every signal in them and its results pass an audit. The units are made while the device opens,
// since each takes a good part of a second.
void check_known_answer(const Device& device, const OpenSearcher& open);

}  // namespace chirpgrid
