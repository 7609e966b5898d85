// A URL's query as a message: each parameter sets the field of its name.

#pragma once

#include <cstdint>

#include "server/web/http/http.h"

namespace google::protobuf {
class EnumValueDescriptor;
class FieldDescriptor;
class Message;
}  // namespace google::protobuf

namespace chirpgrid::server::web {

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
