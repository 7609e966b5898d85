// The types of detections and of signals are those of v1::Detection::Type. Its numbers are stored.

#pragma once

#include <cctype>
#include <string>
#include <vector>

#include "chirpgrid/v1/detection.pb.h"

namespace chirpgrid {

// In the order in which reports list them.
inline std::vector<v1::Detection::Type> detection_types() {
  const google::protobuf::EnumDescriptor& all = *v1::Detection::Type_descriptor();
  std::vector<v1::Detection::Type> types;
  for (int i = 1; i < all.value_count(); ++i) {
    types.push_back(static_cast<v1::Detection::Type>(all.value(i)->number()));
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
