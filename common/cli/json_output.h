// A command's report on standard output, as JSON or as a table of the same values.

#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace chirpgrid {

void print_json(const nlohmann::ordered_json& value);

// Prints a list of flat objects, with a column for each key.
void print_table(const nlohmann::ordered_json& rows, std::string_view if_empty);

// Calls print_json or print_table.
void print_rows(const nlohmann::ordered_json& rows, bool json, std::string_view if_empty);

}  // namespace chirpgrid
