// Plain structs as JSON objects. `fields(record, visit)` names each stored field once, for reading
// and for writing. An optional field that has no value is left out.

#pragma once

#include <optional>

#include "common/json.h"

namespace chirpgrid {

template <class T>
void put_field(Json& object, const char* key, const T& value) {
  object[key] = value;
}
template <class T>
void put_field(Json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

template <class T>
void get_field(const Json& stored, T& value) {
  stored.get_to(value);
}
template <class T>
void get_field(const Json& stored, std::optional<T>& value) {
  value = stored.get<T>();
}

template <class Record>
Json fields_to_json(Record record, auto fields) {
  Json object = Json::object();
  fields(record, [&](const char* key, const auto& value) { put_field(object, key, value); });
  return object;
}

template <class Record>
Record fields_from_json(const Json& object, auto fields) {
  Record record;
  fields(record, [&](const char* key, auto& value) {
    if (object.contains(key)) get_field(object.at(key), value);
  });
  return record;
}

}  // namespace chirpgrid
