#pragma once

#include <google/protobuf/util/json_util.h>

#include <stdexcept>
#include <string>

namespace chirpgrid {

// With the .proto file's names, and with the fields that have their defaults.
inline std::string message_as_json(const google::protobuf::Message& message, bool one_line) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = !one_line;
  options.preserve_proto_field_names = true;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  options.always_print_fields_with_no_presence = true;
#else
  options.always_print_primitive_fields = true;
#endif
  std::string json;
  const auto outcome = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!outcome.ok()) throw std::runtime_error(outcome.ToString());
  return one_line ? json + '\n' : json;
}

}  // namespace chirpgrid
