#pragma once

#include <nlohmann/json.hpp>

namespace chirpgrid {

// Objects keep their keys in the order in which they were added, which is that of the columns.
using Json = nlohmann::ordered_json;

}  // namespace chirpgrid
