// The one JSON type, and a command's report as JSON or as a table of the same values.

#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

// An empty optional is null.
template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  template <class AnyJson>
  static void to_json(AnyJson& out, const std::optional<T>& value) {
    out = value ? AnyJson(*value) : AnyJson();
  }
  template <class AnyJson>
  static void from_json(const AnyJson& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.template get<T>());
  }
};

namespace chirpgrid {

// Objects keep their keys in the order in which they were added, which is that of the columns.
using Json = nlohmann::ordered_json;

// Json's own parser and writer take seconds to compile in each source that calls them. A negative
// indent gives one line. A name need not be UTF-8, so what is not is replaced.
Json parse_json(const std::string& text);
std::string dump_json(const Json& value, int indent = -1);

void print_json(const Json& value);
// Prints a list of flat objects, with a column for each key.
void print_table(const Json& rows, std::string_view if_empty);
// Calls print_json or print_table.
void print_rows(const Json& rows, bool json, std::string_view if_empty);

}  // namespace chirpgrid
