#include "server/web/json.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include "common/json.h"
#include "server/web/http/parameters.h"

namespace chirpgrid::server::web {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

Json message_json(const Message& message);

Json single_json(const Message& message, const FieldDescriptor* field) {
  const google::protobuf::Reflection& getter = *message.GetReflection();
  if (is_marked_optional(*field) && !getter.HasField(message, field)) return nullptr;
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_UINT32:
      return getter.GetUInt32(message, field);
    case FieldDescriptor::CPPTYPE_UINT64:
      return getter.GetUInt64(message, field);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return getter.GetDouble(message, field);
    case FieldDescriptor::CPPTYPE_BOOL:
      return getter.GetBool(message, field);
    case FieldDescriptor::CPPTYPE_ENUM:
      return public_name(*getter.GetEnum(message, field));
    case FieldDescriptor::CPPTYPE_STRING:
      return getter.GetString(message, field);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return message_json(getter.GetMessage(message, field));
    default:
      throw std::logic_error("the API has no JSON for " + std::string(field->full_name()));
  }
}

Json element_json(const Message& message, const FieldDescriptor* field, int index) {
  const google::protobuf::Reflection& getter = *message.GetReflection();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return getter.GetRepeatedDouble(message, field, index);
    case FieldDescriptor::CPPTYPE_STRING:
      return getter.GetRepeatedString(message, field, index);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return message_json(getter.GetRepeatedMessage(message, field, index));
    default:
      throw std::logic_error("the API has no JSON for " + std::string(field->full_name()));
  }
}

Json message_json(const Message& message) {
  Json object = Json::object();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    if (!field->is_repeated()) {
      object[field->name()] = single_json(message, field);
      continue;
    }
    Json& list = object[field->name()] = Json::array();
    for (int index = 0; index < message.GetReflection()->FieldSize(message, field); ++index) {
      list.push_back(element_json(message, field, index));
    }
  }
  return object;
}

// A recording's name need not be UTF-8.
std::string dumped(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string json_text(const Message& message) { return dumped(message_json(message)); }

std::string json_error_text(const std::string& message) { return dumped({{"error", message}}); }

}  // namespace chirpgrid::server::web
