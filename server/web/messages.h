// The API's JSON. Unlike protobuf's own, it has 64-bit integers as numbers and enums in lower
// case, and it always has every key: a field that is `optional` and not set is null.

#pragma once

#include <google/protobuf/message.h>

#include <cstdint>
#include <string>

#include "server/web/http/http.h"

namespace chirpgrid::server::web {

std::string json_text(const google::protobuf::Message& message);

std::string json_error_text(const std::string& message);

// The OpenAPI 3.0 description of the routes.
std::string openapi_text();

// A URL's query as a message: each parameter sets the field of its name.

// Parameters that name no field. In the API they are slips; links to pages pick them up on the way.
enum class UnknownParameters : uint8_t { kRefuse, kIgnore };

// Throws Refusal.
void read_parameters(const Parameters& parameters, UnknownParameters unknown,
                     google::protobuf::Message& message);

template <class Message>
Message from_parameters(const Parameters& parameters, UnknownParameters unknown) {
  Message message;
  read_parameters(parameters, unknown, message);
  return message;
}

// As it stands in URLs and JSON: in lower case. Empty for an UNSPECIFIED.
std::string public_name(const google::protobuf::EnumValueDescriptor& value);

bool is_marked_optional(const google::protobuf::FieldDescriptor& field);

}  // namespace chirpgrid::server::web
