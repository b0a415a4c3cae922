// DuckDB's flat types, and values one at a time.
#pragma once

#include "api.hpp"

namespace skipstone {

// A type of fixed width, or a string.
struct FlatType {
  duckdb_type id;
  // How its vectors lie, as an Arrow format that has the same order, or NULL if there is none.
  const char *format;
  size_t width;
  uint32_t key_type, unit;
  int32_t scale;
  duckdb_value (*make)(const void *stored);
};

const std::vector<FlatType> &flat_types();

// That of how a decimal, or an enum, is stored. It is NULL for types that are not flat, or not supported.
const FlatType *find_flat_type(duckdb_logical_type type);

// The value of a fixed-width type that has these stored bytes.
Value make_value(duckdb_logical_type type, const void *stored);

Value make_text(std::string_view text);
Value make_null();
Value make_list(duckdb_logical_type item_type, const std::vector<Value> &items);

// For the constructors that give NULL when they fail.
Value checked(duckdb_value value);

// Casts values of a `type` to the vector's, and writes them from row `first` on.
void write_values(const std::vector<Value> &values, duckdb_logical_type type, duckdb_vector vector, idx_t first);

}  // namespace skipstone
