// The description follows from the routes and from their messages, so it cannot fall behind.

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <sstream>

#include "common/json.h"
#include "common/version.h"
#include "server/web/assets.h"
#include "server/web/messages.h"
#include "server/web/routes.h"

namespace chirpgrid::server::web {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

template <class Described>
std::string comment_on(const Described& described) {
  google::protobuf::SourceLocation place;
  if (!described.GetSourceLocation(&place)) return "";
  std::istringstream words(place.leading_comments + place.trailing_comments);
  std::string text;
  for (std::string word; words >> word;) text += (text.empty() ? "" : " ") + word;
  return text;
}

Json enum_schema(const google::protobuf::EnumDescriptor& type) {
  Json names = Json::array();
  for (int i = 0; i < type.value_count(); ++i) {
    const std::string name = public_name(*type.value(i));
    if (!name.empty()) names.push_back(name);
  }
  return {{"type", "string"}, {"enum", names}};
}

class Describer {
 public:
  Describer() {
    google::protobuf::FileDescriptorSet files;
    files.ParseFromString(std::string(embedded_file("api.descriptors")));
    for (const auto& file : files.file()) commented_.BuildFile(file);
  }

  Json document() {
    Json paths = Json::object();
    for (const Route& route : all_routes()) {
      if (!route.name.empty()) paths[std::string(route.path)]["get"] = operation(route);
    }
    schemas_["Error"] = parse_json(
        R"({"type": "object", "required": ["error"],
            "properties": {"error": {"type": "string"}}})");
    return {
        {"openapi", "3.0.3"},
        {"info",
         {{"title", "Chirpgrid"},
          {"version", version()},
          {"description", "Read-only. Later versions may add keys and values, and drop none."}}},
        {"paths", paths},
        {"components", {{"schemas", schemas_}}}};
  }

 private:
  // The program's own descriptors have no comments.
  const Descriptor& commented(const Descriptor& message) const {
    return *commented_.FindMessageTypeByName(message.full_name());
  }

  Json operation(const Route& route) {
    Json responses;
    responses["200"]["description"] = route.summary;
    responses["200"]["content"][std::string(route.content_type)]["schema"] =
        route.answer == nullptr ? Json::object() : reference_to(commented(*route.answer));
    responses["default"]["description"] =
        "400: a wrong parameter. 403: a wrong token. 404: unknown, unlisted or private. "
        "429, 503: try again later.";
    if (route.path.starts_with("/api/")) {
      responses["default"]["content"][std::string(kJsonType)]["schema"]["$ref"] =
          "#/components/schemas/Error";
    }
    return {{"operationId", route.name},
            {"summary", route.summary},
            {"description", route.parameters ? comment_on(commented(*route.parameters)) : ""},
            {"parameters", parameters_of(route)},
            {"responses", responses}};
  }

  Json parameters_of(const Route& route) {
    Json parameters = Json::array();
    if (route.path.find("{id}") != std::string_view::npos) {
      parameters.push_back(parse_json(R"({"name": "id", "in": "path", "required": true,
        "schema": {"type": "integer", "format": "int64", "minimum": 1}})"));
    }
    for (int i = 0; route.parameters != nullptr && i < route.parameters->field_count(); ++i) {
      const FieldDescriptor& field = *commented(*route.parameters).field(i);
      parameters.push_back({{"name", field.name()},
                            {"in", "query"},
                            {"description", comment_on(field)},
                            {"schema", value_schema(field)}});
    }
    return parameters;
  }

  Json reference_to(const Descriptor& message) {
    const std::string name(message.full_name().substr(message.file()->package().size() + 1));
    if (!schemas_.contains(name)) {
      Json schema = message_schema(message);
      schemas_[name] = std::move(schema);
    }
    return {{"$ref", "#/components/schemas/" + name}};
  }

  Json message_schema(const Descriptor& message) {
    Json schema{{"type", "object"}, {"description", comment_on(message)}};
    for (int i = 0; i < message.field_count(); ++i) {
      const FieldDescriptor& field = *message.field(i);
      Json property = value_schema(field);
      if (field.is_repeated()) property = {{"type", "array"}, {"items", property}};
      // Beside a reference, other keys would be ignored.
      if (property.contains("$ref")) {
        property = {{"type", "object"}, {"allOf", Json::array({property})}};
      }
      if (is_marked_optional(field)) property["nullable"] = true;
      property["description"] = comment_on(field);
      schema["required"].push_back(field.name());
      schema["properties"][field.name()] = property;
    }
    return schema;
  }

  Json value_schema(const FieldDescriptor& field) {
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return reference_to(*field.message_type());
      case FieldDescriptor::CPPTYPE_ENUM:
        return enum_schema(*field.enum_type());
      case FieldDescriptor::CPPTYPE_STRING:
        return {{"type", "string"}};
      case FieldDescriptor::CPPTYPE_BOOL:
        return {{"type", "boolean"}};
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return {{"type", "number"}, {"format", "double"}};
      default:
        return {{"type", "integer"}, {"format", "int64"}, {"minimum", 0}};
    }
  }

  google::protobuf::DescriptorPool commented_;
  Json schemas_ = Json::object();
};

}  // namespace

std::string openapi_text() { return dump_json(Describer().document(), 1) + '\n'; }

}  // namespace chirpgrid::server::web
