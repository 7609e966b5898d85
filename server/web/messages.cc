#include "server/web/messages.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>
#include <google/protobuf/descriptor.h>

#include <cmath>

#include "common/json.h"
#include "common/text.h"
#include "server/base/refusal.h"
#include "server/base/request_limits.h"

namespace chirpgrid::server::web {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

Json message_json(const Message& message);

// `index` counts only in a repeated field.
Json value_json(const Message& message, const FieldDescriptor* field, int index) {
  using google::protobuf::Reflection;
  const Reflection& getter = *message.GetReflection();
  if (is_marked_optional(*field) && !getter.HasField(message, field)) return nullptr;
  const auto get = [&](auto single, auto repeated) {
    return field->is_repeated() ? (getter.*repeated)(message, field, index)
                                : (getter.*single)(message, field);
  };
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_UINT32:
      return get(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return get(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble);
    case FieldDescriptor::CPPTYPE_BOOL:
      return get(&Reflection::GetBool, &Reflection::GetRepeatedBool);
    case FieldDescriptor::CPPTYPE_ENUM:
      return public_name(*get(&Reflection::GetEnum, &Reflection::GetRepeatedEnum));
    case FieldDescriptor::CPPTYPE_STRING:
      return get(&Reflection::GetString, &Reflection::GetRepeatedString);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return message_json(field->is_repeated() ? getter.GetRepeatedMessage(message, field, index)
                                               : getter.GetMessage(message, field));
    default:
      throw std::logic_error("the API has no JSON for " + std::string(field->full_name()));
  }
}

Json message_json(const Message& message) {
  Json object = Json::object();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    if (!field->is_repeated()) {
      object[field->name()] = value_json(message, field, 0);
      continue;
    }
    Json& list = object[field->name()] = Json::array();
    for (int index = 0; index < message.GetReflection()->FieldSize(message, field); ++index) {
      list.push_back(value_json(message, field, index));
    }
  }
  return object;
}

using google::protobuf::FieldDescriptor;

[[noreturn]] void refuse_value(const FieldDescriptor& field, std::string_view wanted) {
  throw Refusal(Refusal::Kind::kInvalid, fmt::format("{} must be {}", field.name(), wanted));
}

template <class Whole>
Whole whole_number_for(const FieldDescriptor& field, const std::string& text) {
  Whole value{};
  if (!absl::SimpleAtoi(text, &value)) refuse_value(field, "a whole number within its range");
  return value;
}

// With a plus sign too, as the pages show drifts.
double number_for(const FieldDescriptor& field, const std::string& text) {
  double value = 0;
  if (!absl::SimpleAtod(text, &value) || !std::isfinite(value)) refuse_value(field, "a number");
  return value;
}

int choice_for(const FieldDescriptor& field, std::string_view text) {
  std::string choices;
  for (int i = 0; i < field.enum_type()->value_count(); ++i) {
    const auto& value = *field.enum_type()->value(i);
    if (public_name(value) == text) return value.number();
    choices += (choices.empty() ? "" : ", ") + public_name(value);
  }
  refuse_value(field, "one of " + choices);
}

void set_field(google::protobuf::Message& message, const FieldDescriptor& field,
               const std::string& text) {
  const google::protobuf::Reflection& setter = *message.GetReflection();
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_UINT32:
      return setter.SetUInt32(&message, &field, whole_number_for<uint32_t>(field, text));
    case FieldDescriptor::CPPTYPE_UINT64:
      return setter.SetUInt64(&message, &field, whole_number_for<uint64_t>(field, text));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return setter.SetDouble(&message, &field, number_for(field, text));
    case FieldDescriptor::CPPTYPE_ENUM:
      return setter.SetEnumValue(&message, &field, choice_for(field, text));
    case FieldDescriptor::CPPTYPE_STRING:
      return setter.SetString(&message, &field, text);
    case FieldDescriptor::CPPTYPE_BOOL:
      if (text != "true" && text != "false") refuse_value(field, "true or false");
      return setter.SetBool(&message, &field, text == "true");
    default:
      throw std::logic_error(fmt::format("no parameter can set {}", field.full_name()));
  }
}

}  // namespace

std::string json_text(const Message& message) { return dump_json(message_json(message)) + '\n'; }

std::string json_error_text(const std::string& message) {
  return dump_json({{"error", message}}) + '\n';
}

void read_parameters(const Parameters& parameters, UnknownParameters unknown,
                     google::protobuf::Message& message) {
  for (const auto& [name, text] : parameters) {
    if (const FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(name)) {
      set_field(message, *field, text);
    } else if (unknown == UnknownParameters::kRefuse) {
      throw Refusal(Refusal::Kind::kInvalid,
                    fmt::format("there is no parameter \"{}\"", cleaned(name, kMaxNameBytes)));
    }
  }
}

std::string public_name(const google::protobuf::EnumValueDescriptor& value) {
  return value.name().ends_with("_UNSPECIFIED") ? "" : fold_case(value.name());
}

// protoc puts each such field in a oneof of its own making.
bool is_marked_optional(const FieldDescriptor& field) {
  return field.containing_oneof() != nullptr && field.real_containing_oneof() == nullptr;
}

}  // namespace chirpgrid::server::web
