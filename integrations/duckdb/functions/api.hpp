// DuckDB's stable C API with C++ ownership.
#pragma once

#define DUCKDB_EXTENSION_NAME skipstone
#define DUCKDB_EXTENSION_API_VERSION_MAJOR 1
#define DUCKDB_EXTENSION_API_VERSION_MINOR 5
#define DUCKDB_EXTENSION_API_VERSION_PATCH 6

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "../library.hpp"
#include "duckdb_extension.h"

DUCKDB_EXTENSION_EXTERN

namespace skipstone {

struct Destroy {
  void operator()(duckdb_aggregate_function handle) const { duckdb_destroy_aggregate_function(&handle); }
  void operator()(duckdb_aggregate_function_set handle) const { duckdb_destroy_aggregate_function_set(&handle); }
  void operator()(duckdb_client_context handle) const { duckdb_destroy_client_context(&handle); }
  void operator()(duckdb_logical_type handle) const { duckdb_destroy_logical_type(&handle); }
  void operator()(duckdb_scalar_function handle) const { duckdb_destroy_scalar_function(&handle); }
  void operator()(duckdb_selection_vector handle) const { duckdb_destroy_selection_vector(handle); }
  void operator()(duckdb_table_function handle) const { duckdb_destroy_table_function(&handle); }
  void operator()(duckdb_value handle) const { duckdb_destroy_value(&handle); }
  void operator()(duckdb_vector handle) const { duckdb_destroy_vector(&handle); }
};

template <class Pointer>
using Owned = std::unique_ptr<std::remove_pointer_t<Pointer>, Destroy>;
using Type = Owned<duckdb_logical_type>;
using Value = Owned<duckdb_value>;

inline Type type_of(duckdb_type id) { return Type(duckdb_create_logical_type(id)); }
inline Type type_of(duckdb_vector vector) { return Type(duckdb_vector_get_column_type(vector)); }
inline Type list_of(const Type &item) { return Type(duckdb_create_list_type(item.get())); }

template <class T>
T *data_of(duckdb_vector vector) {
  return static_cast<T *>(duckdb_vector_get_data(vector));
}

inline bool is_valid(const uint64_t *validity, idx_t row) { return !validity || bit(validity, row); }

inline uint64_t *writable_validity(duckdb_vector vector) {
  duckdb_vector_ensure_validity_writable(vector);
  return duckdb_vector_get_validity(vector);
}

inline constexpr uint32_t INLINE_BYTES = sizeof(duckdb_string_t{}.value.inlined.inlined);

inline std::string_view view_of(const duckdb_string_t &string) {
  uint32_t size = string.value.inlined.length;
  return {size <= INLINE_BYTES ? string.value.inlined.inlined : string.value.pointer.ptr, size};
}

// The raw pointers of some owned handles. There is always room for one, since DuckDB refuses NULL for an empty array.
template <class Handles>
auto borrowed(const Handles &handles) {
  std::vector<decltype(handles[0].get())> pointers;
  pointers.reserve(handles.size() + 1);
  for (auto &handle : handles) pointers.push_back(handle.get());
  return pointers;
}

template <class T>
void destroy(void *object) {
  delete static_cast<T *>(object);
}

// Runs the body of a callback, and gives any exception to DuckDB as the query's error.
template <class Info, class Body>
void guard(Info info, void (*set_error)(Info, const char *), Body body) {
  try {
    body();
  } catch (const std::exception &error) {
    set_error(info, (std::string("skipstone: ") + error.what()).c_str());
  }
}

inline void check_registered(duckdb_state state, const char *name) {
  if (state != DuckDBSuccess) throw std::runtime_error(std::string("cannot register ") + name);
}

inline bool is_duckdb_1() { return std::string_view(duckdb_library_version()).substr(0, 3) == "v1."; }

void register_table_functions(duckdb_connection connection);
void register_scan(duckdb_connection connection);
void register_probes(duckdb_connection connection);
void register_bloom_aggregate(duckdb_connection connection);
void register_min_and_max(duckdb_connection connection);

}  // namespace skipstone
