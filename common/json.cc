#include "common/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/text.h"

namespace chirpgrid {
namespace {

std::string cell_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (!value.is_number_float()) return value.is_null() ? "-" : dump_json(value);
  const auto amount = value.get<double>();
  return std::abs(amount) >= 1 || amount == 0 ? fmt::format("{:.2f}", amount)
                                              : fmt::format("{:.6f}", amount);
}

}  // namespace

Json parse_json(const std::string& text) { return Json::parse(text); }

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void print_json(const Json& value) { fmt::print("{}\n", dump_json(value, 2)); }

void print_table(const Json& rows, std::string_view if_empty) {
  if (rows.empty()) return fmt::print("{}\n", if_empty);
  std::vector<TextTable::Column> columns;
  for (const auto& [key, value] : rows.front().items()) {
    std::string heading = key;
    std::ranges::replace(heading, '_', ' ');
    columns.push_back(
        {heading, value.is_string() ? TextTable::Align::kLeft : TextTable::Align::kRight});
  }
  TextTable table(columns);
  for (const Json& row : rows) {
    std::vector<std::string> cells;
    for (const Json& value : row) cells.push_back(cell_text(value));
    table.add_row(cells);
  }
  fmt::print("{}", table.str());
}

void print_rows(const Json& rows, bool json, std::string_view if_empty) {
  json ? print_json(rows) : print_table(rows, if_empty);
}

}  // namespace chirpgrid
