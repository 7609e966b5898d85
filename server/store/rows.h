// Reading rows into records. For the store's own use. A query must give its columns in the order of
// the record's fields: only their number is checked.

#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "common/assert.h"
#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

template <class T>
void read_column(const sqlite::Rows& rows, int column, T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    value = rows.text(column);
  } else if constexpr (std::is_same_v<T, Time>) {
    value = Time(Seconds(rows.real(column)));
  } else if constexpr (std::is_same_v<T, Seconds> || std::is_same_v<T, double>) {
    value = T(rows.real(column));
  } else {
    value = static_cast<T>(rows.integer(column));
  }
}

template <class T>
void read_column(const sqlite::Rows& rows, int column, std::optional<T>& value) {
  value.reset();
  if (!rows.is_null(column)) read_column(rows, column, value.emplace());
}

// The current row's columns, in order.
template <class... Values>
void read_columns(const sqlite::Rows& rows, Values&... values) {
  int column = 0;
  (read_column(rows, column++, values), ...);
}

// Converts to any field of a record, and reads it from the next column, or from the next few.
struct NextField {
  template <class T>
  operator T() &&;  // NOLINT(google-explicit-constructor): a record's braces convert it.

  const sqlite::Rows* rows;
  int* column;
};

// It adds initialisers for as long as the record has fields. Braces evaluate them in order.
template <class T, class... Fields>
T make_record(NextField next, Fields... fields) {
  if constexpr (requires { T{Fields(fields)..., NextField(next)}; }) {
    return make_record<T>(next, fields..., next);
  } else {
    return T{Fields(fields)...};
  }
}

template <class T>
NextField::operator T() && {
  if constexpr (std::is_aggregate_v<T>) {
    return make_record<T>(*this);
  } else {
    T value{};
    read_column(*rows, (*column)++, value);
    return value;
  }
}

// Reads a single value, or a record whose fields are all the row's columns in their order. A record
// with an optional field needs a RowReader of its own.
template <class T>
void read_value(const sqlite::Rows& rows, T& value) {
  if constexpr (std::is_aggregate_v<T>) {
    int column = 0;
    value = make_record<T>({&rows, &column});
    CHIRPGRID_ASSERT(column == rows.column_count());
  } else {
    read_column(rows, 0, value);
  }
}

template <class T>
using RowReader = void (*)(const sqlite::Rows&, T&);

template <class T>
std::optional<T> first_row(sqlite::Rows rows, RowReader<T> read = read_value<T>) {
  if (!rows.next()) return std::nullopt;
  T record{};
  read(rows, record);
  return record;
}

// For a query that must have a row.
template <class T>
T only_row(sqlite::Rows rows, RowReader<T> read = read_value<T>) {
  std::optional<T> record = first_row<T>(std::move(rows), read);
  if (!record) throw std::logic_error("a row is missing from the database: run gpuserver check");
  return *std::move(record);
}

template <class T>
std::vector<T> all_rows(sqlite::Rows rows, RowReader<T> read = read_value<T>) {
  std::vector<T> records;
  while (rows.next()) read(rows, records.emplace_back());
  return records;
}

}  // namespace chirpgrid::server::store
