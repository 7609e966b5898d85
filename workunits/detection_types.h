// The types of detections and of signals are those of v1::Detection::Type. Its numbers are stored.

#pragma once

#include <cctype>
#include <string>
#include <vector>

#include "chirpgrid/v1/result.pb.h"

namespace chirpgrid {

inline std::vector<v1::Detection::Type> detection_types() {
  std::vector<v1::Detection::Type> types;
  for (int type = 1; type <= v1::Detection::Type_MAX; ++type) {
    types.push_back(static_cast<v1::Detection::Type>(type));
  }
  return types;
}

// Such as "spike".
inline std::string detection_type_name(v1::Detection::Type type) {
  std::string name = v1::Detection::Type_Name(type);
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
  return name;
}

}  // namespace chirpgrid
