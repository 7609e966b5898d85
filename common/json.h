#pragma once

#include <nlohmann/json.hpp>
#include <optional>

namespace chirpgrid {

// Objects keep their keys in the order in which they were added, which is that of the columns.
using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace chirpgrid
