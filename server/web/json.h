// The API's JSON. Unlike protobuf's own, it has 64-bit integers as numbers and enums in lower
// case, and it always has every key: a field that is `optional` and not set is null.

#pragma once

#include <string>

namespace google::protobuf {
class Message;
}

namespace chirpgrid::server::web {

std::string json_text(const google::protobuf::Message& message);

std::string json_error_text(const std::string& message);

// The OpenAPI 3.0 description of the routes.
std::string openapi_text();

}  // namespace chirpgrid::server::web
